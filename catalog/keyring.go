package catalog

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// sealedPrefix begins a value that is encrypted. No text that SQL can give has a zero byte.
const sealedPrefix = "\x00sealed:"

// A Keyring encrypts the secrets of a catalog on their way to disk, with AES-256-GCM. It may be used concurrently.
//
// A value that none of its keys opens is locked: it stays in its sealed form in memory, and is stored
// again as it is. So it is there for a later start with the right key, unless a statement replaces it.
type Keyring struct {
	// ciphers has one for each key. The first seals, and any may open.
	ciphers     []cipher.AEAD
	fingerprint []byte
	isSecret    func(option, value string) bool
}

// NewKeyring returns a keyring that seals with key, and opens with that or any of the others. A key is any text.
// isSecret says which options of connectors and connections are to be sealed.
func NewKeyring(isSecret func(option, value string) bool, key string, others ...string) (*Keyring, error) {
	fingerprint, err := expandKey(key, "weir key fingerprint")
	if err != nil {
		return nil, err
	}
	k := &Keyring{fingerprint: fingerprint, isSecret: isSecret}
	for _, text := range append([]string{key}, others...) {
		aead, err := newCipher(text)
		if err != nil {
			return nil, err
		}
		k.ciphers = append(k.ciphers, aead)
	}
	return k, nil
}

func expandKey(key, purpose string) ([]byte, error) {
	return hkdf.Key(sha256.New, []byte(key), nil, purpose, 32)
}

func newCipher(key string) (cipher.AEAD, error) {
	derived, err := expandKey(key, "weir secrets")
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Fingerprint identifies the key that seals, without giving it away.
func (k *Keyring) Fingerprint() []byte { return k.fingerprint }

// seal encrypts a value, unless it is empty or locked.
func (k *Keyring) seal(value string) string {
	if value == "" || IsLocked(value) {
		return value
	}
	return sealedPrefix + base64.StdEncoding.EncodeToString(k.ciphers[0].Seal(nil, nil, []byte(value), nil))
}

// open decrypts a value. It returns one that is not sealed, or that no key opens, as it is.
func (k *Keyring) open(value string) string {
	encoded, sealed := strings.CutPrefix(value, sealedPrefix)
	if !sealed {
		return value
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return value
	}
	for _, aead := range k.ciphers {
		if plain, err := aead.Open(nil, nil, data, nil); err == nil {
			return string(plain)
		}
	}
	return value
}

// IsLocked reports whether a value is a secret that the server has no key for.
func IsLocked(value string) bool { return strings.HasPrefix(value, sealedPrefix) }
