import { Body, Delete, Get, HttpCode, Param, Put, Query } from '@nestjs/common';
import { ApiNoContentResponse, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { Actor } from '../audit/actor.js';
import { CurrentActor } from '../audit/current-actor.decorator.js';
import { NotFoundError } from '../common/errors.js';
import { createPageSchema, type Page } from '../common/pagination.js';
import { AdminController } from '../infrastructure/http/admin-controller.decorator.js';
import { Allow } from '../infrastructure/http/allow.decorator.js';
import {
  type BudgetBodyDto,
  budgetBodySchema,
  type BudgetDto,
  budgetOwnerSchema,
  budgetSchema,
  type ListBudgetsQuery,
  listBudgetsQuerySchema,
  toBudgetDto,
} from './budget.dto.js';
import { BudgetService } from './budget.service.js';
import type { BudgetEntity } from './entities/budget.entity.js';
import { ModelUsageRepository } from './model-usage.repository.js';

const OwnerParam = () => Param('client', { schema: budgetOwnerSchema });

@AdminController('budgets')
export class BudgetsController {
  constructor(
    private readonly budgets: BudgetService,
    private readonly modelUsage: ModelUsageRepository,
  ) {}

  @Get()
  @Allow('operators')
  @ApiOperation({
    operationId: 'BudgetsController_list',
    summary: 'List budgets, with their usage in the current period',
  })
  @ApiOkResponse({ standardSchema: createPageSchema(budgetSchema) })
  async listBudgets(
    @Query({ schema: listBudgetsQuerySchema }) query: ListBudgetsQuery,
  ): Promise<Page<BudgetDto>> {
    const page = await this.budgets.list(query.limit, query.cursor);
    const items = await Promise.all(page.items.map((budget) => this.buildBudgetDto(budget)));
    return { ...page, items };
  }

  @Get(':client')
  @Allow('operators')
  @ApiOperation({ operationId: 'BudgetsController_get', summary: "Get a client's budget" })
  @ApiOkResponse({ standardSchema: budgetSchema })
  async getBudget(@OwnerParam() owner: string): Promise<BudgetDto> {
    const budget = await this.budgets.find(owner);
    if (!budget) throw createBudgetNotFoundError(owner);
    return this.buildBudgetDto(budget);
  }

  @Put(':client')
  @ApiOperation({
    operationId: 'BudgetsController_put',
    summary: "Limit the model usage of a client's tasks",
  })
  @ApiOkResponse({ standardSchema: budgetSchema })
  async putBudget(
    @CurrentActor() actor: Actor,
    @OwnerParam() owner: string,
    @Body({ schema: budgetBodySchema }) body: BudgetBodyDto,
  ): Promise<BudgetDto> {
    await this.budgets.save(actor, { owner, ...body });
    return this.buildBudgetDto({ owner, ...body });
  }

  @Delete(':client')
  @HttpCode(204)
  @ApiOperation({ operationId: 'BudgetsController_delete', summary: "Delete a client's budget" })
  @ApiNoContentResponse()
  async deleteBudget(@CurrentActor() actor: Actor, @OwnerParam() owner: string): Promise<void> {
    if (!(await this.budgets.delete(actor, owner))) throw createBudgetNotFoundError(owner);
  }

  private async buildBudgetDto(budget: BudgetEntity): Promise<BudgetDto> {
    return toBudgetDto(budget, await this.modelUsage.getPeriodUsage(budget.owner, budget.period));
  }
}

function createBudgetNotFoundError(owner: string): NotFoundError {
  return new NotFoundError('budget-not-found', `${owner} has no budget.`);
}
