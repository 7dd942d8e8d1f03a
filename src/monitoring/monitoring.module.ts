import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AuthModule } from '../auth/auth.module.js';
import { TasksModule } from '../tasks/tasks.module.js';
import { MetricsController } from './metrics.controller.js';
import { NodeHeartbeatService } from './node-heartbeat.service.js';
import { NodeEntity } from './node.entity.js';

/** The metrics endpoint and the heartbeat, which run on nodes of every role. */
@Module({
  imports: [AuthModule, TasksModule, TypeOrmModule.forFeature([NodeEntity])],
  controllers: [MetricsController],
  providers: [NodeHeartbeatService],
  exports: [NodeHeartbeatService],
})
export class MonitoringModule {}
