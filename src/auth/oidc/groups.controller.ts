import { Body, Delete, Get, HttpCode, Param, Put, Query } from '@nestjs/common';
import { ApiNoContentResponse, ApiOkResponse, ApiOperation } from '@nestjs/swagger';
import type { Actor } from '../../audit/actor.js';
import { CurrentActor } from '../../audit/current-actor.decorator.js';
import { NotFoundError } from '../../common/errors.js';
import { createPageSchema, type Page } from '../../common/pagination.js';
import { AdminController } from '../../infrastructure/http/admin-controller.decorator.js';
import {
  type GroupBodyDto,
  groupBodySchema,
  type GroupDto,
  groupNameSchema,
  groupSchema,
  type ListGroupsQuery,
  listGroupsQuerySchema,
} from './group.dto.js';
import { GroupRepository } from './group.repository.js';

const NameParam = () => Param('name', { schema: groupNameSchema });

@AdminController('groups')
export class GroupsController {
  constructor(private readonly groups: GroupRepository) {}

  @Get()
  @ApiOperation({
    operationId: 'GroupsController_list',
    summary: "List the identity provider's groups that have permissions",
  })
  @ApiOkResponse({ standardSchema: createPageSchema(groupSchema) })
  listGroups(
    @Query({ schema: listGroupsQuerySchema }) query: ListGroupsQuery,
  ): Promise<Page<GroupDto>> {
    return this.groups.list(query.limit, query.cursor);
  }

  @Put(':name')
  @ApiOperation({
    operationId: 'GroupsController_put',
    summary: "Set the role and the grants of a group's members",
  })
  @ApiOkResponse({ standardSchema: groupSchema })
  async putGroup(
    @CurrentActor() actor: Actor,
    @NameParam() name: string,
    @Body({ schema: groupBodySchema }) permissions: GroupBodyDto,
  ): Promise<GroupDto> {
    await this.groups.save(actor, { name, ...permissions });
    return { name, ...permissions };
  }

  @Delete(':name')
  @HttpCode(204)
  @ApiOperation({ operationId: 'GroupsController_delete', summary: "Remove a group's permissions" })
  @ApiNoContentResponse()
  async deleteGroup(@CurrentActor() actor: Actor, @NameParam() name: string): Promise<void> {
    const deleted = await this.groups.delete(actor, name);
    if (!deleted) throw new NotFoundError('group-not-found', `There is no group "${name}".`);
  }
}
