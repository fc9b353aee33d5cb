// Package trust decides which certificates of a database server are accepted, by the options that all such connectors share.
package trust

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
	// OptionMode says whether connections are encrypted, and what is checked. Each connector has its own names for the modes.
	OptionMode = "ssl.mode"
	// OptionRootsText holds the root certificates.
	OptionRootsText = "ssl.ca.pem"
	// OptionRootsFile names their file beneath the server's folder.
	OptionRootsFile = "ssl.ca.location"
)

// A Check says what is asked of a server's certificate.
type Check int

// The checks.
const (
	// Nothing accepts any certificate.
	Nothing Check = iota
	// SignerIfGiven is Signer if the options give root certificates, and otherwise Nothing.
	SignerIfGiven
	// Signer accepts a certificate that leads to one of the given root certificates.
	Signer
	// SignerAndHost also needs the certificate to name the host. It uses the system's root certificates if none are given.
	SignerAndHost
)

// Config returns the settings that make a check of a host. The mode is the user's name for the check, and a file is beneath files.
func Config(files *os.Root, options option.Set, host, mode string, check Check) (*tls.Config, error) {
	roots, err := rootsOf(files, options)
	if err != nil {
		return nil, err
	}
	if roots != nil && check == Nothing {
		return nil, sql.Errorf(sql.InvalidParameterValue, "a root certificate is not checked with %s = '%s'", OptionMode, mode).
			WithHint("Use 'verify-full', or 'verify-ca' if the certificate does not name the host.")
	}
	if roots == nil && check == Signer {
		// Anyone can get a certificate from one of the system's authorities.
		return nil, sql.Errorf(sql.InvalidParameterValue, "%s = '%s' needs %s or %s", OptionMode, mode, OptionRootsText, OptionRootsFile).
			WithHint("'verify-full' can use the system's root certificates.")
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: host, RootCAs: roots}
	if check != SignerAndHost {
		config.InsecureSkipVerify = true
		if roots != nil {
			config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, roots) }
		}
	}
	return config, nil
}

// rootsOf returns the root certificates that the options give, or nil if they give none.
func rootsOf(files *os.Root, options option.Set) (*x509.CertPool, error) {
	source, text := OptionRootsText, []byte(options[OptionRootsText])
	switch name := options[OptionRootsFile]; {
	case name == "" && len(text) == 0:
		return nil, nil
	case name != "" && len(text) > 0:
		return nil, sql.Errorf(sql.InvalidParameterValue, "options %q and %q cannot both be given", OptionRootsText, OptionRootsFile)
	case name != "":
		content, err := file.ReadFile(files, name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, sql.Errorf(sql.UndefinedFile, "option %q: %v", OptionRootsFile, err)
		}
		if err != nil {
			return nil, err
		}
		// Behind a byte-order mark, the first block would be skipped.
		source, text = OptionRootsFile, bytes.TrimPrefix(content, []byte("\ufeff"))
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
