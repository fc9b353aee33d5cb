// Command weir is the streaming SQL database server and its tools.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirdb/weir/sql"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one kills the process.
	context.AfterFunc(ctx, stop)
	if err := newRoot().ExecuteContext(ctx); err != nil {
		if !errors.Is(err, errChanges) {
			fmt.Fprintln(os.Stderr, "weir:", describe(err))
		}
		os.Exit(exitStatus(err))
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "weir",
		Short: "A streaming SQL database that speaks PostgreSQL",
		Long: "Weir keeps materialized views of Kafka topics, files and tables current, and serves them to PostgreSQL clients.\n" +
			"Every flag can also be set in the environment: --tls-cert as WEIR_TLS_CERT.",
		Example: `  weir demo                      # see it run, with a Kafka broker and traffic of its own
  weir serve                     # then: psql -h localhost -p 4566
  weir run report.sql            # a script as a batch
  source <(weir completion bash)`,
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd.Flags()) },
	}
	root.AddCommand(newServe(), newImportMySQL(), newDemo(), newRun(), newDump(), newPlan(), newApply(), newRestore(), newVersion())
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	for _, cmd := range root.Commands() {
		addCompletions(cmd)
	}
	return root
}

// addCompletions tells the shell what a command's flags take, where that is not any file.
func addCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		complete := cobra.NoFileCompletions
		switch f.Name {
		case "tls-cert", "tls-key", "cpu-profile":
			return
		case "data", "files":
			complete = completeFolder
		case "format":
			complete = cobra.FixedCompletions(slices.Sorted(maps.Keys(formats)), cobra.ShellCompDirectiveNoFileComp)
		}
		_ = cmd.RegisterFlagCompletionFunc(f.Name, complete) // the flag exists, and has none yet
	})
}

var completeFolder = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

// oneArgument accepts the one argument that a command's usage names.
func oneArgument(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("expected one argument, as in %s; see %s --help", cmd.UseLine(), cmd.CommandPath())
	}
	return nil
}

// readEnvironment gives each flag that the command line left out its value from WEIR_NAME.
func readEnvironment(flags *pflag.FlagSet) error {
	var err error
	flags.VisitAll(func(f *pflag.Flag) {
		name := "WEIR_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !f.Changed {
			if invalid := flags.Set(f.Name, value); invalid != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, invalid))
			}
		}
	})
	return err
}

// describe returns an error's message, with the detail and hint of a SQL error.
func describe(err error) string {
	text := err.Error()
	if e, ok := errors.AsType[*sql.Error](err); ok {
		if e.Detail != "" {
			text += "\nDETAIL: " + e.Detail
		}
		if e.Hint != "" {
			text += "\nHINT: " + e.Hint
		}
	}
	return text
}

func newLogger(cmd *cobra.Command, level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
}
