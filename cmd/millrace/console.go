package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/telemetry"
)

func (t *tool) consoleCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Serve the console to this machine until stopped",
		Long: `Serve the service's console on loopback, straight from its database. The service need not run.

Open the URL that this prints. It holds a token that is new at each start, and that a browser
may ask for as the password. The file's admin settings are not used.`,
		Example: "  millrace console --config service.yaml",
		Args:    cobra.NoArgs,
		RunE: t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
			op.Config.Admin = config.Admin{Listen: fmt.Sprint("127.0.0.1:", port), Token: rand.Text()}
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", op.Config.Admin.Listen)
			if err != nil {
				return fmt.Errorf("%w: choose another with --port", err)
			}
			fmt.Fprintf(t.stdout, "The console of %s is at %s\nCtrl-C stops it.\n",
				op.Config.Service, admin.SignInURL(listener.Addr().String(), "/", op.Config.Admin.Token))
			return admin.NewMonitor(op, telemetry.New(op.Config.Service, t.logger(), noop.NewTracerProvider())).ServeOn(ctx, listener)
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "the `port` to listen on; without it, any free one")
	return cmd
}
