// Command worker runs the debates and sessions that API nodes put on the queue.
package main

import (
	"os"

	"delibera/internal/app"
)

func main() { os.Exit(app.Main(app.RunWorker)) }
