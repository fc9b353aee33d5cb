package dial

import (
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/trust"
)

// checks has the modes that may check the server's certificate.
var checks = map[string]trust.Check{"require": trust.SignerIfGiven, "verify-ca": trust.Signer, "verify-full": trust.SignerAndHost}

// modeSynonyms maps RisingWave's names of the modes to libpq's.
var modeSynonyms = map[string]string{"disabled": "disable", "preferred": "prefer", "required": "require"}

// secure sets how a connection is encrypted, and what is tried if that is refused. The modes mean what they do in libpq,
// except that verify-full looks for the host only among a certificate's alternative names, and never in its common name.
func secure(config *pgx.ConnConfig, env connector.Env, options option.Set) error {
	mode, err := modeOf(options)
	if err != nil {
		return err
	}
	encrypted, err := trust.Config(env.Files, options, config.Host, mode, checks[mode])
	if err != nil {
		return err
	}
	switch mode {
	case "disable":
	case "allow":
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: encrypted}}
	case "prefer":
		config.TLSConfig = encrypted
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port}}
	default:
		config.TLSConfig = encrypted
	}
	return nil
}

func modeOf(options option.Set) (string, error) {
	if mode, ok := modeSynonyms[strings.ToLower(options[trust.OptionMode])]; ok {
		return mode, nil
	}
	return options.Choice(trust.OptionMode, "prefer", "disable", "allow", "prefer", "require", "verify-ca", "verify-full")
}
