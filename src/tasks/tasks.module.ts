import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { TaskCountEntity } from './entities/task-count.entity.js';
import { TaskEventsEntity } from './entities/task-events.entity.js';
import { TaskHandoverEntity } from './entities/task-handover.entity.js';
import { TaskSnapshotEntity } from './entities/task-snapshot.entity.js';
import { TaskStepsEntity } from './entities/task-steps.entity.js';
import { TaskEntity } from './entities/task.entity.js';
import { TaskStatsEntity } from './stats/task-stats.entity.js';
import { TaskStatsService } from './stats/task-stats.service.js';
import { TaskEventBus } from './task-event-bus.service.js';
import { TaskListRepository } from './task-list.repository.js';
import { TaskSnapshotRepository } from './task-snapshot.repository.js';
import { TaskWriteRepository } from './task-write.repository.js';
import { TaskRepository } from './task.repository.js';
import { UnscopedTaskRepository } from './unscoped-task.repository.js';

const providers = [
  TaskRepository,
  TaskWriteRepository,
  TaskListRepository,
  TaskEventBus,
  UnscopedTaskRepository,
  TaskStatsService,
  TaskSnapshotRepository,
];

@Module({
  imports: [
    TypeOrmModule.forFeature([
      TaskEntity,
      TaskEventsEntity,
      TaskStepsEntity,
      TaskHandoverEntity,
      TaskStatsEntity,
      TaskSnapshotEntity,
      TaskCountEntity,
    ]),
  ],
  providers,
  exports: providers,
})
export class TasksModule {}
