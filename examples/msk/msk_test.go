package msk

import (
	"context"
	"encoding/base64"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

// With credentials at hand, signing uses no network.
var madeUp = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
	return aws.Credentials{AccessKeyID: "MADEUP", SecretAccessKey: "hunter2"}, nil
})

func TestTheTokenIsASignedRequestToConnect(t *testing.T) {
	token, err := signedToken("eu-west-1", madeUp)(t.Context())
	require.NoError(t, err)
	request, err := base64.RawURLEncoding.DecodeString(token)
	require.NoError(t, err)
	require.Contains(t, string(request), "Action=kafka-cluster%3AConnect")
	require.Contains(t, string(request), "X-Amz-Credential=MADEUP")
}

func TestOpenAcceptsTheSigner(t *testing.T) {
	cfg := millrace.DefaultConfig()
	cfg.Service, cfg.Database.URL = "lending", "sqlite:"+filepath.Join(t.TempDir(), "lending.db")
	client, err := Open(t.Context(), cfg, "eu-west-1", madeUp)
	require.NoError(t, err)
	require.NoError(t, client.Close())
}
