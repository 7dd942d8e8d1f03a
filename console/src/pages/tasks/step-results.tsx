import { useQuery } from '@tanstack/react-query';
import { Collapsible } from '../../components/collapsible';
import { EmptyState } from '../../components/empty-state';
import { QueryBoundary } from '../../components/query-boundary';
import { TruncatedText } from '../../components/truncated-text';
import { api, unwrapResponse } from '../../lib/api';

interface StepResultsProps {
  taskId: string;
  /** The results are fetched again when this changes. */
  refetchKey: string;
  /** The journal key of the only step to display. By default, all steps are listed. */
  stepKey?: string;
}

/** Displays the step results in a task's journal. */
export function StepResults({ taskId, refetchKey, stepKey }: StepResultsProps) {
  const stepsQuery = useQuery({
    queryKey: ['steps', taskId, refetchKey],
    queryFn: () =>
      unwrapResponse(api.GET('/admin/v1/tasks/{id}/steps', { params: { path: { id: taskId } } })),
  });

  return (
    <QueryBoundary query={stepsQuery}>
      {({ items: steps }) => {
        if (stepKey)
          return steps
            .filter(({ key }) => key === stepKey)
            .map(({ key, result }) => <TruncatedText key={key} text={result} />);
        if (steps.length === 0) return <EmptyState>No steps were recorded.</EmptyState>;
        return steps.map(({ key, result }, index) => (
          <Collapsible key={index} summary={<code>{key}</code>}>
            <TruncatedText text={result} />
          </Collapsible>
        ));
      }}
    </QueryBoundary>
  );
}
