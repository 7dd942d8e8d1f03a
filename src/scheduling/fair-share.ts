/** BullMQ's largest priority value. Jobs with lower values are delivered first. */
const MAX_RANK = 2 ** 21 - 1;

/**
 * Computes job priorities that interleave agents: a job is ranked behind its own agent's backlog,
 * but not behind another's. This is start-time fair queueing, with the rank of the job at the head
 * of the queue as the virtual clock.
 */
export class FairShareRanker {
  private headRank = 0;
  private readonly lastRankByAgent = new Map<string, number>();

  /** Advances the virtual clock. Both arguments are 0 if the queue is empty. */
  recordQueueSample(headRank: number, jobCount: number): void {
    this.headRank = headRank;
    for (const [agent, rank] of this.lastRankByAgent) {
      if (rank <= headRank || jobCount === 0) this.lastRankByAgent.delete(agent);
      else this.lastRankByAgent.set(agent, Math.min(rank, headRank + jobCount));
    }
  }

  /** Returns the priority for the agent's next job. */
  assignRank(agent: string): number {
    const rank = Math.min((this.lastRankByAgent.get(agent) ?? this.headRank) + 1, MAX_RANK);
    this.lastRankByAgent.set(agent, rank);
    return rank;
  }
}
