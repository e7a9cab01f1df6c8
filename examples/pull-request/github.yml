# gate.sh on GitHub Actions. Copy this file to .github/workflows/ and gate.sh to .github/.
# The runner needs delibera on its PATH, and a route to your server.
name: council
on: pull_request

permissions:
  contents: read

# A new push cancels the job, and the signal cancels its debate.
concurrency:
  group: council-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Review
        # The title is its author's text, so it reaches the shell only as a variable.
        env:
          BASE: origin/${{ github.base_ref }}
          TITLE: ${{ github.event.pull_request.title }}
          DELIBERA_SERVER: ${{ vars.DELIBERA_SERVER }}
          DELIBERA_API_KEY: ${{ secrets.DELIBERA_API_KEY }}
        run: exec sh .github/gate.sh "$BASE" "$TITLE"
