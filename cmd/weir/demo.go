package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/connector/demo"
	"github.com/weirdb/weir/engine"
)

const defaultBrokerPort = 4568

type demoFlags struct {
	serveFlags
	brokerPort uint16
}

func newDemo() *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a temporary server with a Kafka broker, a live shop's traffic and example views",
		Long: "A shop's orders arrive on Kafka and its customers by change data capture. Views keep its revenue, its best sellers\n" +
			"and fraud alerts, while some messages come late and some are broken. Any Kafka client can produce to the broker.",
		Example: `  weir demo
  weir demo --listen 127.0.0.1:5566 --http 127.0.0.1:5567 --broker-port 9092`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.demo(cmd) },
	}
	f.register(cmd.Flags())
	cmd.Flags().Uint16Var(&f.brokerPort, "broker-port", defaultBrokerPort, "port of the Kafka broker, on 127.0.0.1")
	return cmd
}

func (f *demoFlags) demo(cmd *cobra.Command) (err error) {
	// A closed terminal must end the demo in good order, since its user's sources may have slots to drop.
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
	defer stop()
	if f.data, err = os.MkdirTemp("", "weir-demo-"); err != nil {
		return err
	}
	f.temporary = true
	defer func() { err = errors.Join(err, os.RemoveAll(f.data)) }()
	shop, err := demo.Start(ctx, int(f.brokerPort))
	if errors.Is(err, syscall.EADDRINUSE) && !cmd.Flags().Changed("broker-port") {
		shop, err = demo.Start(ctx, 0)
	}
	if err != nil {
		return err
	}
	defer shop.Close()
	return f.serve(ctx, newLogger(cmd, slog.LevelWarn), func(e *engine.Engine, address *net.TCPAddr) error {
		if err := runAll(ctx, e, shop.Statements()); err != nil {
			return err
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "The shop is open; its Kafka broker is at %s. See it run at\n\n    %s\n\nor connect with\n\n"+
			"    psql -h %s -p %d -U root -d dev\n\nand try\n\n%s\nCtrl-C stops the demo and deletes its data.\n",
			shop.Broker(), f.consoleURL, address.IP, address.Port, demo.Suggestions)
		return err
	})
}

func runAll(ctx context.Context, e *engine.Engine, statements []string) error {
	session, err := e.Connect(engine.Client{})
	if err != nil {
		return err
	}
	defer session.Close()
	for _, statement := range statements {
		if err := session.Query(ctx, statement, engine.Discard{}); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}
