package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/telemetry"
)

func (t *tool) consoleCommand() *cobra.Command {
	var port uint16
	listen := func(ctx context.Context, services ...string) (net.Listener, config.Admin, error) {
		access := config.Admin{Listen: fmt.Sprint("127.0.0.1:", port), Token: rand.Text()}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", access.Listen)
		if err != nil {
			return nil, access, fmt.Errorf("%w: choose another with --port", err)
		}
		fmt.Fprintf(t.stdout, "The console of %s is at %s\nCtrl-C stops it.\n",
			strings.Join(services, ", "), admin.SignInURL(listener.Addr().String(), "/", access.Token))
		return listener, access, nil
	}
	serveOne := t.withOperator(func(ctx context.Context, op admin.Operator, _ []string) error {
		listener, access, err := listen(ctx, op.Config.Service)
		if err != nil {
			return err
		}
		op.Config.Admin = access
		return admin.NewMonitor(op, telemetry.New(op.Config.Service, t.logger(), noop.NewTracerProvider())).ServeOn(ctx, listener)
	})
	serveSeveral := t.withServices(func(ctx context.Context, services *admin.Services, _ []string) error {
		listener, access, err := listen(ctx, services.Names()...)
		if err != nil {
			return err
		}
		return services.ServeOn(ctx, listener, access)
	})
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Serve the console to this machine until stopped",
		Long: `Serve the service's console on loopback, straight from its database. The service need not run.
Given several files, serve one view of those services, which follows a key or an id through all.

Open the URL that this prints. It holds a token that is new at each start, and that a browser
may ask for as the password. The file's admin settings are not used.`,
		Example: "  millrace console --config service.yaml\n  millrace console -c orders.yaml -c billing.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if t.several() {
				return serveSeveral(cmd, args)
			}
			return serveOne(cmd, args)
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "the `port` to listen on; without it, any free one")
	return takesSeveral(cmd)
}
