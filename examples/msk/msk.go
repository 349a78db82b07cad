// Package msk logs Millrace in to Amazon MSK by IAM. Its test signs with made-up credentials;
// it has not been run against AWS.
package msk

import (
	"context"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/millrace/millrace"
)

// Open connects a service whose kafka.brokers are the cluster's IAM addresses. Pass the Region
// and Credentials that the AWS SDK's config.LoadDefaultConfig gives, which it caches and renews.
func Open(ctx context.Context, cfg millrace.Config, region string, credentials aws.CredentialsProvider) (*millrace.Client, error) {
	cfg.Kafka.TLS.Enabled = true
	return millrace.Open(ctx, cfg, millrace.WithKafkaToken(signedToken(region, credentials)))
}

func signedToken(region string, credentials aws.CredentialsProvider) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		token, _, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, region, credentials)
		return token, err
	}
}
