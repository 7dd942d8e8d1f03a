import { Controller, Get, Req, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Settings } from '../../infrastructure/config/settings.js';
import { Allow } from '../../infrastructure/http/allow.decorator.js';
import { buildPageHeaders } from './page-headers.js';

const CONSOLE_DIRECTORY = join(import.meta.dirname, '../../../console');

/** Serves the console's static files. They are public: the page loads all data from the admin API. */
@Controller()
@Allow('anyone')
@ApiExcludeController()
export class ConsoleController {
  constructor(private readonly settings: Settings) {}

  @Get('/')
  redirectToConsole(@Res() response: Response): void {
    response.redirect(`${this.settings.basePath}/console/`);
  }

  /** An asset's name contains a hash of its content, so it is cached as immutable. */
  @Get('console/assets/:name')
  getAsset(@Req() request: Request<{ name: string }>, @Res() response: Response): void {
    const options = {
      root: join(CONSOLE_DIRECTORY, 'assets'),
      immutable: true,
      maxAge: '1y',
      headers: buildPageHeaders(),
    };
    response.sendFile(request.params.name, options, (error) => {
      if (error && !response.headersSent) response.sendStatus(404);
    });
  }

  @Get('console{/*page}')
  async getPage(@Res() response: Response): Promise<void> {
    const html = await readFile(join(CONSOLE_DIRECTORY, 'index.html'), 'utf8');
    const baseElement = `<base href="${this.settings.basePath}/console/">`;
    response.set({ ...buildPageHeaders(), 'Cache-Control': 'no-cache' });
    response.send(html.replace('<head>', () => `<head>${baseElement}`));
  }
}
