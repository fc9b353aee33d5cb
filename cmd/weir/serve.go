package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/pprof"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/pgwire"
)

// passwordVariable holds the superuser's password. It has no flag, which other users could read.
const passwordVariable = "WEIR_PASSWORD"

// serveFlags holds the flags of the commands that listen.
type serveFlags struct {
	engineFlags
	listen, http    string
	tlsCert, tlsKey string
	cpuProfile      string
	httpHosts       []string
	// set tells which of these were given.
	set *pflag.FlagSet
	// consoleURL is set once the server listens.
	consoleURL string
}

func (f *serveFlags) register(flags *pflag.FlagSet) {
	f.engineFlags.register(flags)
	f.set = flags
	flags.StringVar(&f.listen, "listen", "127.0.0.1:4566", "address for PostgreSQL clients; any but loopback needs "+passwordVariable)
	flags.StringVar(&f.http, "http", defaultHTTP, "address for the console, /metrics, /healthz and /readyz")
	flags.StringSliceVar(&f.httpHosts, "http-hosts", nil, "host names by which --http is reached, beside addresses, localhost and the certificate's")
	flags.IntVar(&f.maxConnections, "max-connections", engine.DefaultMaxSessions, "most clients at once, if the limit on open files allows")
	flags.StringVar(&f.cpuProfile, "cpu-profile", "", "file that receives a CPU profile of the whole run")
	flags.StringVar(&f.tlsCert, "tls-cert", "", "PEM file of the server's certificate chain, which turns TLS on")
	flags.StringVar(&f.tlsKey, "tls-key", "", "PEM file of the certificate's private key")
}

func newServe() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server until SIGINT or SIGTERM",
		Example: `  weir serve                     # then: psql -h localhost -p 4566
  weir serve --data /var/lib/weir/data --files /var/lib/weir/files --memory 4GiB
  WEIR_PASSWORD=... weir serve --listen :4566 --tls-cert server.crt --tls-key server.key`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logger := newLogger(cmd, slog.LevelInfo)
			return f.serve(cmd.Context(), logger, func(_ *engine.Engine, address *net.TCPAddr) error {
				logger.Info("listening", "address", address.String(), "console", f.consoleURL, "data", f.data, "workers", f.workers)
				return nil
			})
		},
	}
	f.register(cmd.Flags())
	cmd.Flags().StringVar(&f.data, "data", "./weir-data", "data folder, used by one process at a time")
	return cmd
}

// serve opens the database, calls ready, and answers clients until ctx ends or the engine fails.
func (f *serveFlags) serve(ctx context.Context, logger *slog.Logger, ready func(*engine.Engine, *net.TCPAddr) error) (err error) {
	if f.cpuProfile != "" {
		stop, profileErr := startProfile(f.cpuProfile)
		if profileErr != nil {
			return fmt.Errorf("--cpu-profile: %w", profileErr)
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	wire := pgwire.Options{Logger: logger}
	if wire.TLS, err = f.loadTLS(); err != nil {
		return err
	}
	pool, err := f.socketPool(logger)
	if err != nil {
		return err
	}
	password := os.Getenv(passwordVariable)
	l, err := bind(f.listen, password != "")
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer func() { _ = l.Close() }() // Serve has closed it, unless it never ran
	web, err := f.startConsole(password != "", wire.TLS, pool, logger)
	if err != nil {
		return err
	}
	defer web.Close()
	e, err := f.open(password, logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	if err := ready(e, l.Addr().(*net.TCPAddr)); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		<-e.Stopping()
		cancel()
	}()
	detach := web.Attach(e)
	pgwire.Serve(ctx, pool.Listen(l), e, wire)
	detach()
	logger.Info("stopping")
	return nil
}

// bind opens a listener. Without a password it takes only a loopback address.
func bind(listen string, hasPassword bool) (*net.TCPListener, error) {
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, err
	}
	if err := checkExposure(address, hasPassword); err != nil {
		return nil, err
	}
	return net.ListenTCP("tcp", address)
}

func checkExposure(address *net.TCPAddr, hasPassword bool) error {
	if !hasPassword && !pgwire.IsLoopback(address) {
		return fmt.Errorf("other machines could reach %s, so a password is needed: set %s", address, passwordVariable)
	}
	return nil
}

func (f *serveFlags) loadTLS() (*tls.Config, error) {
	if f.tlsCert == "" && f.tlsKey == "" {
		return nil, nil
	}
	chain, chainErr := readInput(f.tlsCert, os.Stdin)
	key, keyErr := readInput(f.tlsKey, os.Stdin)
	certificate, err := tls.X509KeyPair(chain, key)
	if err := cmp.Or(chainErr, keyErr, err); err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

func startProfile(path string) (stop func() error, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}
