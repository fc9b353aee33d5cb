package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

type runFlags struct {
	engineFlags
	variables variableFlags
	format    string
	final     bool
	// allowRejects lets a run that has left input out succeed.
	allowRejects bool
}

func newRun() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FILE.sql",
		Short: "Run a script as an incremental batch, and print its results",
		Long: "Runs the script without listening. Each SELECT waits until the sources have been read to their present ends.\n" +
			"With --data the next run goes on from there, and skips each CREATE that it has already run. FILE may be - for standard input.\n" +
			"It exits with 1 on an error, and with 3 if it left input out.",
		Example: `  weir run report.sql --format csv              # reads everything, once
  weir run report.sql --data state              # each run reads only what is new
  weir run report.sql --data state --final      # closes the windows that are still open
  weir run report.sql -v day=2026-09-30         # for :'day' in the script
  echo 'SELECT now()' | weir run -`,
		Args:              oneArgument,
		ValidArgsFunction: cobra.FixedCompletions([]string{"sql"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.register(cmd.Flags())
	f.variables.register(cmd.Flags())
	cmd.Flags().StringVar(&f.data, "data", "", "data folder that keeps state between runs (default a temporary one)")
	cmd.Flags().StringVar(&f.format, "format", "table", "form of the results: table, csv or json (one object a line)")
	cmd.Flags().BoolVar(&f.final, "final", false, "declare the input complete, which closes every window")
	cmd.Flags().BoolVar(&f.allowRejects, "allow-rejects", false, "exit with 0, and not 3, if input was left out")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, path string) error {
	leftOut, err := f.runScript(cmd, path)
	if err == nil && leftOut && !f.allowRejects {
		return errLeftOut
	}
	return err
}

// runScript runs a script, and reports whether that left input out.
func (f *runFlags) runScript(cmd *cobra.Command, path string) (leftOut bool, err error) {
	format, ok := formats[f.format]
	if !ok {
		return false, fmt.Errorf("--format must be table, csv or json, not %q", f.format)
	}
	values, err := f.variables.values()
	if err != nil {
		return false, err
	}
	script, err := readScript(path, cmd.InOrStdin(), values)
	if err != nil {
		return false, err
	}
	if err := script.parse(); err != nil {
		return false, err
	}
	if f.data == "" {
		if f.data, err = os.MkdirTemp("", "weir-run-"); err != nil {
			return false, err
		}
		f.temporary = true
		// A closed terminal or pipe must end the run in good order, since its sources may have slots to drop.
		signal.Ignore(syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
		defer stop()
		cmd.SetContext(ctx)
		defer func() { err = errors.Join(err, os.RemoveAll(f.data)) }()
	}
	f.batch = f.final
	e, err := f.open("", newLogger(cmd, slog.LevelWarn))
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	b := &batch{engine: e, final: f.final, messages: cmd.ErrOrStderr(), progress: newProgress(e, cmd.ErrOrStderr())}
	if b.session, err = e.Connect(engine.Client{Rerun: true, Notice: b.notice}); err != nil {
		return false, err
	}
	defer b.session.Close()
	b.printer = &printer{out: bufio.NewWriter(cmd.OutOrStdout()), session: b.session, newFormat: format}
	if err := b.run(cmd.Context(), script); err != nil {
		return false, err
	}
	return b.reportOmissions(cmd.Context())
}

// A batch is one run of a script.
type batch struct {
	engine   *engine.Engine
	session  *engine.Session
	printer  *printer
	progress *progress
	messages io.Writer
	final    bool
	// caughtUp says that the sources have been waited for since the last CREATE that could start one.
	caughtUp bool
}

func (b *batch) notice(severity string, notice *sql.Error) {
	b.progress.hide()
	_, _ = fmt.Fprintf(b.messages, "%s: %s\n", severity, describe(notice)) // nowhere is left to report a failure
}

func (b *batch) run(ctx context.Context, s *script) error {
	lastWrite := -1
	for i, statement := range s.statements {
		if mayWrite(statement.Statement) {
			lastWrite = i
		}
	}
	for i, statement := range s.statements {
		// Rows that the script has yet to insert would be late if their tables were declared complete now.
		if err := b.execute(ctx, statement.Statement, i > lastWrite); err != nil {
			return s.locate(err, statement)
		}
	}
	if b.session.Status() != engine.Idle {
		return fmt.Errorf("%s ends inside a transaction, which has been rolled back", s.name)
	}
	return b.catchUp(ctx, true)
}

// mayWrite reports whether a statement may change the rows of a table.
func mayWrite(statement parser.Statement) bool {
	switch s := statement.(type) {
	case *parser.Write, *parser.Execute:
		return true
	case *parser.Query:
		return s.Writes()
	case *parser.CreateTableAs:
		return s.Query != nil && s.Query.Writes()
	}
	return false
}

func (b *batch) execute(ctx context.Context, statement parser.Statement, written bool) (err error) {
	switch statement.(type) {
	case *parser.Subscribe:
		return sql.Unsupported("SUBSCRIBE in a batch, which would never end,")
	case *parser.Query, *parser.CreateTableAs, *parser.Declare:
		err = b.catchUp(ctx, written)
	case *parser.Write, *parser.Execute:
		// These may read too, but a flush for each would have the sinks deliver a row at a time.
		if !b.caughtUp {
			err = b.catchUp(ctx, false)
		}
	case *parser.CreateTable, *parser.CreateView, *parser.CreateSink, *parser.ImportSchema, *parser.Flush:
		b.caughtUp = false
		defer b.progress.show(ctx)()
	}
	if err != nil {
		return err
	}
	if err := b.session.Query(ctx, statement.Text(), b.printer); err != nil {
		return errors.Join(err, b.printer.out.Flush())
	}
	return b.printer.out.Flush()
}

// catchUp waits for the sources. written says that the script will write to no more tables.
func (b *batch) catchUp(ctx context.Context, written bool) error {
	defer b.progress.show(ctx)()
	if b.caughtUp = true; b.final {
		return b.engine.Finish(ctx, written)
	}
	return b.session.Query(ctx, "FLUSH", engine.Discard{})
}
