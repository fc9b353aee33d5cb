package function

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"hash"
	"strings"

	"github.com/weirdb/weir/sql"
)

// These are functions of the extension pgcrypto.
func init() {
	for _, t := range []string{"text", "bytea"} {
		register(byteaSection,
			def("digest("+t+", text) bytea", call2(namedDigest)),
			def("hmac("+t+", "+t+", text) bytea", call3(keyedDigest)),
		)
	}
	register("Random values", def("gen_random_bytes(int4) bytea", append1(randomBytes)).volatile())
}

var hashesByName = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New,
	"sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	"sha512-224": sha512.New512_224, "sha512-256": sha512.New512_256,
	"sha3-224": func() hash.Hash { return sha3.New224() }, "sha3-256": func() hash.Hash { return sha3.New256() },
	"sha3-384": func() hash.Hash { return sha3.New384() }, "sha3-512": func() hash.Hash { return sha3.New512() },
}

func hashNamed(name []byte) (func() hash.Hash, error) {
	lower := strings.ToLower(string(name))
	if rest, ok := strings.CutPrefix(lower, "sha-"); ok {
		lower = "sha" + rest
	}
	if newHash := hashesByName[lower]; newHash != nil {
		return newHash, nil
	}
	return nil, sql.Errorf(sql.InvalidParameterValue, `Cannot use "%s": No such hash algorithm`, name)
}

func (c *Call) sum(h hash.Hash, data []byte) []byte {
	h.Reset()
	h.Write(data)
	return h.Sum(c.Buffer())
}

func namedDigest(c *Call, data, name []byte) ([]byte, error) {
	h, err := compiled(c, name, func(name []byte) (hash.Hash, error) {
		newHash, err := hashNamed(name)
		if err != nil {
			return nil, err
		}
		return newHash(), nil
	})
	if err != nil {
		return nil, err
	}
	return c.sum(h, data), nil
}

// keyedDigest keeps the hash of the last key, since a key is nearly always a constant.
func keyedDigest(c *Call, data, key, name []byte) ([]byte, error) {
	last := stateOf[struct {
		key, name []byte
		hash      hash.Hash
	}](c)
	if last.hash == nil || !bytes.Equal(key, last.key) || !bytes.Equal(name, last.name) {
		newHash, err := hashNamed(name)
		if err != nil {
			return nil, err
		}
		last.key, last.name, last.hash = append(last.key[:0], key...), append(last.name[:0], name...), hmac.New(newHash, key)
	}
	return c.sum(last.hash, data), nil
}

func randomBytes(dst []byte, count int64) ([]byte, error) {
	const most = 1024
	if count < 1 || count > most {
		return nil, sql.Errorf(sql.ExternalRoutineInvocation, "Length not in range")
	}
	dst = append(dst, make([]byte, count)...)
	_, _ = rand.Read(dst) // it never fails
	return dst, nil
}
