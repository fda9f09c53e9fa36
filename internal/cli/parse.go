package cli

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"reflect"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// parse fills c from the arguments and the environment. It exits after --help and --version.
func (c *commands) parse(args []string, version string) (*kong.Context, error) {
	parser := kong.Must(c,
		kong.Name("tributary"), kong.Description(description),
		kong.Vars{"version": "tributary " + cmp.Or(version, moduleVersion())},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
		kong.WithHyphenPrefixedParameters(true), // As in --push-limit -1.
		kong.TypeMapper(reflect.TypeFor[netip.Prefix](), kong.MapperFunc(decodeNetwork)),
	)
	if err := kong.Visit(parser.Model, unsetIfEmpty); err != nil {
		return nil, err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	return parser.Parse(args)
}

// unsetIfEmpty gives a setting its default when its variable is empty, which is
// how Compose passes one that nobody has set.
func unsetIfEmpty(node kong.Visitable, next kong.Next) error {
	if setting, ok := node.(*kong.Value); ok {
		for _, name := range setting.Tag.Envs {
			if os.Getenv(name) != "" {
				continue
			}
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	return next(nil)
}

// decodeNetwork reads a CIDR range, or an address as the range of only itself.
func decodeNetwork(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("address", &text); err != nil {
		return err
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		address, err := netip.ParseAddr(text)
		if err != nil {
			return fmt.Errorf("expected an address such as 10.0.0.7 or a range such as 10.0.0.0/8, but got %q", text)
		}
		network = netip.PrefixFrom(address, address.BitLen())
	}
	target.Set(reflect.ValueOf(network))
	return nil
}

// moduleVersion is the version that `go install` recorded.
func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
