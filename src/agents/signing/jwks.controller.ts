import { Controller, Get, Header } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { JSONWebKeySet } from 'jose';
import { Allow } from '../../infrastructure/http/allow.decorator.js';
import { toPublicJwk } from './signing-key.dto.js';
import { JWKS_PATH, SigningKeyService } from './signing-key.service.js';

@Controller()
@Allow('anyone')
@ApiExcludeController()
export class JwksController {
  constructor(private readonly signingKeys: SigningKeyService) {}

  @Get(JWKS_PATH)
  @Header('Cache-Control', 'no-cache')
  async getKeySet(): Promise<JSONWebKeySet> {
    return { keys: (await this.signingKeys.list()).map(toPublicJwk) };
  }
}
