import { Injectable } from '@nestjs/common';
import { PassportStrategy } from '@nestjs/passport';
import { Strategy } from 'passport-custom';
import { Settings } from '../../infrastructure/config/settings.js';
import { ACCESS_TOKEN_STRATEGY, type Credential } from '../credentials.js';
import type { Principal } from '../principal.js';
import { parseClaims } from './claims.js';
import { GroupRepository } from './group.repository.js';
import { IdentityProviderService } from './identity-provider.service.js';

@Injectable()
export class AccessTokenStrategy extends PassportStrategy(Strategy, ACCESS_TOKEN_STRATEGY) {
  constructor(
    private readonly identityProvider: IdentityProviderService,
    private readonly groups: GroupRepository,
    private readonly settings: Settings,
  ) {
    super();
  }

  async validate({ secret }: Credential): Promise<Principal> {
    const claims = await this.identityProvider.verifyToken(secret);
    return this.groups.resolvePrincipal(
      parseClaims(claims, this.settings.env.BATON_OIDC_GROUPS_CLAIM),
    );
  }
}
