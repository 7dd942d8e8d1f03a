import { z } from 'zod';
import { createPageQuerySchema } from '../../common/pagination.js';
import { storableTextSchema } from '../../common/validation.js';
import { permissionsShape } from '../principal.js';

export const groupNameSchema = storableTextSchema.min(1).max(500);

export const groupBodySchema = z.strictObject(permissionsShape);

export const groupSchema = groupBodySchema.extend({ name: z.string() }).meta({ id: 'Group' });

export const listGroupsQuerySchema = createPageQuerySchema(groupNameSchema);

export type GroupBodyDto = z.infer<typeof groupBodySchema>;
export type ListGroupsQuery = z.infer<typeof listGroupsQuerySchema>;
export type GroupDto = z.infer<typeof groupSchema>;
