/** A small MCP server over stdio. Its cost data is fictional. */
import { McpServer, ResourceTemplate } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const HISTORICAL_COSTS = {
  web: [42_000, 65_000, 80_000, 118_000],
  mobile: [70_000, 96_000, 150_000],
  data: [55_000, 130_000, 240_000],
};

/** The fraction of a budget that goes to each line item. */
const BUDGET_SHARES = { people: 0.65, infrastructure: 0.12, licences: 0.08, contingency: 0.15 };

const projectKindSchema = z.enum(Object.keys(HISTORICAL_COSTS)).describe('The kind of project');
const amountSchema = z.number().nonnegative();
const sumValues = (values) => values.reduce((total, value) => total + value, 0);

function validateBudget({ limit, items }) {
  const total = sumValues(items.map((item) => item.amount));
  const contingency = sumValues(
    items.filter(({ name }) => /contingency/i.test(name)).map((item) => item.amount),
  );
  const problems = [
    total > limit && `The total is ${total - limit} over the limit.`,
    contingency < total / 10 && 'Less than a tenth is set aside as contingency.',
  ].filter(Boolean);
  return { total, approved: problems.length === 0, problems };
}

function getHistoricalCosts({ kind }) {
  const costs = HISTORICAL_COSTS[kind];
  return { costs, mean: Math.round(sumValues(costs) / costs.length) };
}

function calculateReturnOnInvestment({ cost, yearlyGain, years }) {
  return {
    percent: Math.round(((yearlyGain * years - cost) / cost) * 100),
    paybackMonths: yearlyGain > 0 ? Math.ceil((cost / yearlyGain) * 12) : null,
  };
}

serveStdio(() => {
  const server = new McpServer({ name: 'finance', version: '1.0.0' });
  const registerReadOnlyTool = (name, description, inputShape, handler) =>
    server.registerTool(
      name,
      { description, inputSchema: z.object(inputShape), annotations: { readOnlyHint: true } },
      (input) => {
        const result = handler(input);
        return {
          content: [{ type: 'text', text: JSON.stringify(result) }],
          structuredContent: result,
        };
      },
    );

  const itemsSchema = z.array(z.object({ name: z.string(), amount: amountSchema }));
  registerReadOnlyTool(
    'validate_budget',
    'Checks a budget against its limit',
    { limit: amountSchema, items: itemsSchema },
    validateBudget,
  );
  registerReadOnlyTool(
    'historical_costs',
    'What past projects of a kind cost',
    { kind: projectKindSchema },
    getHistoricalCosts,
  );
  const investmentShape = {
    cost: amountSchema.positive(),
    yearlyGain: amountSchema,
    years: z.number().positive(),
  };
  registerReadOnlyTool(
    'return_on_investment',
    'The return, and the time to pay back',
    investmentShape,
    calculateReturnOnInvestment,
  );

  server.registerResource(
    'budget-template',
    new ResourceTemplate('finance://budget-template/{kind}', { list: undefined }),
    { description: 'A budget to start from, for web, mobile or data', mimeType: 'text/csv' },
    (uri, variables) => {
      const { mean } = getHistoricalCosts({ kind: projectKindSchema.parse(variables.kind) });
      const lines = Object.entries(BUDGET_SHARES).map(
        ([name, share]) => `${name},${Math.round(mean * share)}`,
      );
      return { contents: [{ uri: uri.href, text: ['name,amount', ...lines].join('\n') }] };
    },
  );
  return server;
});
