package session

import (
	"os"

	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/connector/internal/trust"
)

// checks has the modes that check the server's certificate. Those with an underscore are the mysql client's names.
var checks = map[string]trust.Check{
	"verify-ca": trust.Signer, "verify_ca": trust.Signer,
	"verify-full": trust.SignerAndHost, "verify_identity": trust.SignerAndHost,
}

// secure sets how connections are encrypted.
func (c *Config) secure(files *os.Root, options option.Set) error {
	mode, err := options.Choice(trust.OptionMode, "preferred", "disabled", "preferred", "required", "verify-ca", "verify-full", "verify_ca", "verify_identity")
	if err != nil {
		return err
	}
	config, err := trust.Config(files, options, options[optionHost], mode, checks[mode])
	if err != nil {
		return err
	}
	if mode != "disabled" {
		c.tls, c.tlsOptional = config, mode == "preferred"
	}
	return nil
}
