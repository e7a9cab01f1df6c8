version: v2
lint:
  use: [STANDARD]
  # Calls that give a debate share its message, and calls that take a scenario share theirs.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
