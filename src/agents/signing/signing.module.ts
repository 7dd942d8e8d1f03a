import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuditModule } from '../../audit/audit.module.js';
import { SigningKeyEntity } from './signing-key.entity.js';
import { SigningKeyService } from './signing-key.service.js';

@Module({
  imports: [TypeOrmModule.forFeature([SigningKeyEntity]), AuditModule],
  providers: [SigningKeyService],
  exports: [SigningKeyService],
})
export class SigningModule {}
