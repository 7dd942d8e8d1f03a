import { Controller, Delete, Get, HttpCode, Post, Req, Res, UseInterceptors } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import { parseCookie } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';
import { getErrorMessage } from '../../common/error-utils.js';
import { AuthenticationError, isClientError, NotFoundError } from '../../common/errors.js';
import { logger } from '../../common/logger.js';
import { Settings } from '../../infrastructure/config/settings.js';
import { Allow } from '../../infrastructure/http/allow.decorator.js';
import { undeclaredInputInterceptor } from '../../infrastructure/http/undeclared-input.js';
import { AccessControlService } from '../access-control.service.js';
import { hashSecret } from '../api-keys/api-key.js';
import {
  API_KEY_STRATEGY,
  extractCredential,
  extractSessionCredential,
  SESSION_COOKIE,
} from '../credentials.js';
import { GroupRepository } from '../oidc/group.repository.js';
import { hasRole } from '../principal.js';
import { type SessionDto, toSessionDto } from './session.dto.js';
import { SESSION_TTL_MS, SessionService } from './session.service.js';
import { SingleSignOnService } from './single-sign-on.service.js';

/** Holds the encrypted authorization state while the browser is at the identity provider. */
const SIGN_IN_COOKIE = 'baton_sign_in';
const SIGN_IN_TIMEOUT_MS = 600_000;

/** Creates and revokes console sessions. */
@Controller('admin/session')
@Allow('anyone')
@ApiExcludeController()
export class SessionController {
  constructor(
    private readonly accessControl: AccessControlService,
    private readonly sessions: SessionService,
    private readonly singleSignOn: SingleSignOnService,
    private readonly groups: GroupRepository,
    private readonly settings: Settings,
  ) {}

  @Get()
  @UseInterceptors(undeclaredInputInterceptor)
  async getSession(
    @Req() request: Request,
    @Res({ passthrough: true }) response: Response,
  ): Promise<SessionDto> {
    response.set('Cache-Control', 'no-store');
    const principal = await this.accessControl
      .requireRole('operator', request)
      .catch((error: unknown) => {
        if (isClientError(error)) return undefined;
        throw error;
      });
    return toSessionDto(principal, this.singleSignOn.isEnabled);
  }

  /** The API key is sent in a header, which a cross-site form cannot set. */
  @Post()
  @UseInterceptors(undeclaredInputInterceptor)
  @HttpCode(204)
  async signIn(
    @Req() request: Request,
    @Res({ passthrough: true }) response: Response,
  ): Promise<void> {
    const credential = extractCredential(request.headers, ['apiKey']);
    if (credential?.kind.strategy !== API_KEY_STRATEGY) {
      throw new AuthenticationError('credentials-required', 'Send an API key as X-API-Key.');
    }
    await this.accessControl.requireRole('operator', request);
    const secret = await this.sessions.create({ keyHash: hashSecret(credential.secret) });
    response.cookie(SESSION_COOKIE, secret, this.getCookieOptions(SESSION_TTL_MS));
  }

  @Delete()
  @UseInterceptors(undeclaredInputInterceptor)
  @HttpCode(204)
  async signOut(
    @Req() request: Request,
    @Res({ passthrough: true }) response: Response,
  ): Promise<void> {
    const credential = extractSessionCredential(request.headers);
    if (!credential) return;
    await this.sessions.revoke(credential.secret);
    response.clearCookie(SESSION_COOKIE, this.getCookieOptions());
  }

  @Get('sso')
  async startSingleSignOn(@Res() response: Response): Promise<void> {
    if (!this.singleSignOn.isEnabled) {
      throw new NotFoundError('route-not-found', 'BATON_OIDC_CLIENT_ID is not set.');
    }
    try {
      const { url, encryptedState } = await this.singleSignOn.startAuthorization();
      response
        .cookie(SIGN_IN_COOKIE, encryptedState, this.getCookieOptions(SIGN_IN_TIMEOUT_MS))
        .redirect(url);
    } catch (error) {
      this.handleSignInError(response, error);
    }
  }

  @Get('callback')
  async completeSingleSignOn(@Req() request: Request, @Res() response: Response): Promise<void> {
    response.clearCookie(SIGN_IN_COOKIE, this.getCookieOptions());
    try {
      const encryptedState = parseCookie(request.headers.cookie ?? '')[SIGN_IN_COOKIE];
      if (!encryptedState) {
        throw new Error(
          `The cookie ${SIGN_IN_COOKIE} is missing: the sign-in timed out, or did not start at PUBLIC_URL`,
        );
      }
      const { search } = new URL(request.url, this.settings.publicUrl);
      const user = await this.singleSignOn.completeAuthorization(encryptedState, search);
      if (!hasRole(await this.groups.resolvePrincipal(user), 'operator')) {
        return this.redirectToConsole(response, '?refused=role');
      }
      const secret = await this.sessions.create({ user });
      response.cookie(SESSION_COOKIE, secret, this.getCookieOptions(SESSION_TTL_MS));
      this.redirectToConsole(response);
    } catch (error) {
      this.handleSignInError(response, error);
    }
  }

  private handleSignInError(response: Response, error: unknown): void {
    logger.warn({ reason: getErrorMessage(error) }, 'Single sign-on failed');
    this.redirectToConsole(response, '?refused=provider');
  }

  private redirectToConsole(response: Response, query = ''): void {
    response.redirect(`${this.settings.basePath}/console/${query}`);
  }

  private getCookieOptions(maxAgeMs?: number): CookieOptions {
    const { publicUrl, basePath } = this.settings;
    return {
      httpOnly: true,
      sameSite: 'lax',
      secure: publicUrl.startsWith('https:'),
      path: basePath || '/',
      maxAge: maxAgeMs,
    };
  }
}
