// Tributary is a GraphQL server that gives any app follows and a home feed.
package main

import (
	"os"

	"github.com/tributary-feed/tributary/internal/cli"
)

//go:generate go tool gqlgen generate

// version is set by release builds.
var version string

func main() { os.Exit(cli.Run(os.Args[1:], version)) }
