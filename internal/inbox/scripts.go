package inbox

import (
	"context"
	"embed"
	"strings"

	"github.com/redis/go-redis/v9"
)

//go:embed scripts/*.lua
var scriptFiles embed.FS

var (
	readScript     = loadScript("read")
	beginScript    = loadScript("epoch", "begin")
	finishScript   = loadScript("finish")
	claimScript    = loadScript("epoch", "now", "claim")
	pushScript     = loadScript("now", "push")
	countScript    = loadScript("count")
	probeScript    = loadScript("probe")
	storeSetScript = loadScript("store_set")
)

type script struct{ source, hash string }

// loadScript joins files into a script. Its first line is always a shebang,
// which makes a full Redis refuse the whole script instead of stopping midway.
func loadScript(names ...string) *script {
	var source strings.Builder
	if len(names) > 1 {
		source.WriteString("#!lua\n")
	}
	for _, name := range names {
		text, err := scriptFiles.ReadFile("scripts/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		source.Write(text)
	}
	return &script{source: source.String(), hash: redis.NewScript(source.String()).Hash()}
}

// call is a script with its arguments, or without a script a plain command.
type call struct {
	script *script
	keys   []string
	args   []any
}

func (c call) queue(ctx context.Context, pipe redis.Pipeliner) *redis.Cmd {
	if c.script == nil {
		return pipe.Do(ctx, c.args...)
	}
	return pipe.EvalSha(ctx, c.script.hash, c.keys, c.args...)
}
