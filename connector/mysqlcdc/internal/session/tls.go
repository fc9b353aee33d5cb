package session

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"

	"github.com/weirdb/weir/connector/file"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

const (
	optionMode = "ssl.mode"
	// optionRootsText holds the root certificates, and optionRootsFile names their file beneath the server's folder.
	optionRootsText = "ssl.ca.pem"
	optionRootsFile = "ssl.ca.location"
)

// secure sets how connections are encrypted.
func (c *Config) secure(files *os.Root, options option.Set) error {
	// The last two are the mysql client's names for the two before them.
	mode, err := options.Choice(optionMode, "preferred", "disabled", "preferred", "required", "verify-ca", "verify-full", "verify_ca", "verify_identity")
	if err != nil {
		return err
	}
	roots, err := rootsOf(files, options)
	if err != nil {
		return err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: options[optionHost], RootCAs: roots}
	switch mode {
	case "verify-full", "verify_identity":
	case "verify-ca", "verify_ca":
		if roots == nil {
			// Anyone can get a certificate from one of the system's authorities.
			return sql.Errorf(sql.InvalidParameterValue, "%s = '%s' needs %s or %s", optionMode, mode, optionRootsText, optionRootsFile)
		}
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, roots) }
	default:
		if roots != nil {
			return sql.Errorf(sql.InvalidParameterValue, "a root certificate is not checked with %s = '%s'", optionMode, mode).
				WithHint("Use 'verify-full', or 'verify-ca' if the certificate does not name the host.")
		}
		config.InsecureSkipVerify = true
	}
	if mode != "disabled" {
		c.tls, c.tlsOptional = config, mode == "preferred"
	}
	return nil
}

// rootsOf returns the root certificates that the options give, or nil if they give none.
func rootsOf(files *os.Root, options option.Set) (*x509.CertPool, error) {
	source, text := optionRootsText, []byte(options[optionRootsText])
	switch name := options[optionRootsFile]; {
	case name == "" && len(text) == 0:
		return nil, nil
	case name != "" && len(text) > 0:
		return nil, sql.Errorf(sql.InvalidParameterValue, "options %q and %q cannot both be given", optionRootsText, optionRootsFile)
	case name != "":
		content, err := file.ReadFile(files, name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, sql.Errorf(sql.UndefinedFile, "option %q: %v", optionRootsFile, err)
		}
		if err != nil {
			return nil, err
		}
		// Behind a byte-order mark, the first block would be skipped.
		source, text = optionRootsFile, bytes.TrimPrefix(content, []byte("\ufeff"))
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, sql.Errorf(sql.InvalidParameterValue, "%s holds no certificate in PEM form", source)
	}
	return roots, nil
}

// verifyChain checks who signed a server's certificate, and not whom it names. The server's own comes first.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	between := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		between.AddCert(certificate)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: between})
	return err
}
