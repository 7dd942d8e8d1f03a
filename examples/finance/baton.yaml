# Needs a model named "default", and BATON_MCP_FILE=examples/finance/mcp.json.
agents:
  finance:
    kind: llm
    name: Finance
    description: Drafts a project's budget, checks it, and works out its return.
    config:
      model: default
      instructions: >-
        You are a financial analyst. Start from the budget template, compare it with historical
        costs, validate the budget and work out the return. Take every figure from your tools.
      tools:
        mcp: [ledger]
