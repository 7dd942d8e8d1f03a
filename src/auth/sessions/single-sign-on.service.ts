import { Injectable } from '@nestjs/common';
import * as oidc from 'openid-client';
import { Settings } from '../../infrastructure/config/settings.js';
import { EncryptionService } from '../../infrastructure/crypto/encryption.service.js';
import { parseClaims, type TokenIdentity } from '../oidc/claims.js';
import { discoverConfiguration } from '../oidc/discovery.js';
import { IdentityProviderService } from '../oidc/identity-provider.service.js';
import { SESSION_TTL_MS } from './session.service.js';

/** The ciphertext in the sign-in cookie is bound to this string, so it must not change. */
const ASSOCIATED_DATA = 'sign-in';
const REQUEST_TIMEOUT_MS = 5000;

/** Another node, of another release, may receive the callback, so these fields are fixed. */
interface AuthorizationState {
  /** The PKCE code verifier. */
  verifier: string;
  state: string;
}

/** Signs a user in at the identity provider, with the authorization code flow and PKCE. */
@Injectable()
export class SingleSignOnService {
  constructor(
    private readonly settings: Settings,
    private readonly encryption: EncryptionService,
    private readonly identityProvider: IdentityProviderService,
  ) {}

  get isEnabled(): boolean {
    return this.settings.env.BATON_OIDC_CLIENT_ID !== undefined;
  }

  /** @returns The URL to redirect the browser to, and the state to pass to `completeAuthorization`. */
  async startAuthorization(): Promise<{ url: string; encryptedState: string }> {
    const verifier = oidc.randomPKCECodeVerifier();
    const state = oidc.randomState();
    const url = oidc.buildAuthorizationUrl(await this.loadConfiguration(), {
      redirect_uri: this.getRedirectUri(),
      scope: this.settings.env.BATON_OIDC_SCOPE,
      state,
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    });
    const authorization: AuthorizationState = { verifier, state };
    return {
      url: url.href,
      encryptedState: this.encryption.encrypt(authorization, ASSOCIATED_DATA),
    };
  }

  /** @param callbackQuery The query string of the provider's redirect, with its leading `?`. */
  async completeAuthorization(
    encryptedState: string,
    callbackQuery: string,
  ): Promise<TokenIdentity> {
    const { verifier, state } = this.encryption.decrypt(
      encryptedState,
      ASSOCIATED_DATA,
    ) as AuthorizationState;
    const configuration = await this.loadConfiguration();
    const callbackUrl = new URL(this.getRedirectUri() + callbackQuery);
    const checks = { pkceCodeVerifier: verifier, expectedState: state, idTokenExpected: true };
    const tokens = await oidc.authorizationCodeGrant(configuration, callbackUrl, checks);
    const claims = tokens.claims() as oidc.IDToken;
    // Some providers omit the name and groups from the ID token; others have no UserInfo endpoint.
    const userInfo = await oidc
      .fetchUserInfo(configuration, tokens.access_token, claims.sub)
      .catch(() => ({}));
    const identity = parseClaims(
      { ...userInfo, ...claims },
      this.settings.env.BATON_OIDC_GROUPS_CLAIM,
    );
    return { ...identity, agents: [], expiresAt: Date.now() + SESSION_TTL_MS };
  }

  private getRedirectUri(): string {
    return `${this.settings.publicUrl}/admin/session/callback`;
  }

  private async loadConfiguration(): Promise<oidc.Configuration> {
    const { env } = this.settings;
    const clientSecret = env.BATON_OIDC_CLIENT_SECRET;
    // `openid-client` needs the exact issuer, from which the setting may differ by a trailing slash.
    const { metadata } = await this.identityProvider.discoverProvider();
    return discoverConfiguration(new URL(metadata.issuer), {
      timeoutMs: REQUEST_TIMEOUT_MS,
      clientId: env.BATON_OIDC_CLIENT_ID ?? '',
      clientAuth: clientSecret ? oidc.ClientSecretBasic(clientSecret) : oidc.None(),
    });
  }
}
