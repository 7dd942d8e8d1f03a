import { Delete, Get, HttpCode, Param, Post } from '@nestjs/common';
import {
  ApiCreatedResponse,
  ApiNoContentResponse,
  ApiOkResponse,
  ApiOperation,
} from '@nestjs/swagger';
import { z } from 'zod';
import type { Actor } from '../../audit/actor.js';
import { CurrentActor } from '../../audit/current-actor.decorator.js';
import { NotFoundError } from '../../common/errors.js';
import { createPageSchema, type Page } from '../../common/pagination.js';
import { AdminController } from '../../infrastructure/http/admin-controller.decorator.js';
import { type SigningKeyDto, signingKeySchema, toSigningKeyDto } from './signing-key.dto.js';
import { SigningKeyService } from './signing-key.service.js';

@AdminController('signing-keys')
export class SigningKeysController {
  constructor(private readonly signingKeys: SigningKeyService) {}

  @Get()
  @ApiOperation({
    operationId: 'SigningKeysController_list',
    summary: 'List the published keys. The first one signs agent cards.',
  })
  @ApiOkResponse({ standardSchema: createPageSchema(signingKeySchema) })
  async listKeys(): Promise<Page<SigningKeyDto>> {
    return { items: (await this.signingKeys.list()).map(toSigningKeyDto) };
  }

  @Post()
  @ApiOperation({
    operationId: 'SigningKeysController_rotate',
    summary: 'Create a key and sign with it. The previous keys remain published.',
  })
  @ApiCreatedResponse({ standardSchema: signingKeySchema })
  async rotateKey(@CurrentActor() actor: Actor): Promise<SigningKeyDto> {
    return toSigningKeyDto(await this.signingKeys.rotateKey(actor));
  }

  @Delete(':id')
  @HttpCode(204)
  @ApiOperation({ operationId: 'SigningKeysController_delete', summary: 'Delete a previous key' })
  @ApiNoContentResponse()
  async deleteKey(
    @CurrentActor() actor: Actor,
    @Param('id', { schema: z.guid() }) id: string,
  ): Promise<void> {
    const deleted = await this.signingKeys.delete(actor, id.toLowerCase());
    if (!deleted)
      throw new NotFoundError('signing-key-not-found', `There is no signing key ${id}.`);
  }
}
