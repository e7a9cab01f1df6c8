package storetest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

// TLS starts a server with a self-signed certificate. Its URL is that of the
// TLS port.
func TLS(t testing.TB) *Server {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	file := testenv.WriteFile(t, t.TempDir(), "server.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))+
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	addr := testenv.FreeAddr(t)
	s := Redis(t, "--tls-port", port(addr), "--tls-cert-file", file, "--tls-key-file", file, "--tls-auth-clients", "no")
	s.URL = "rediss://" + addr
	return s
}
