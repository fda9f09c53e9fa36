package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tributary-feed/tributary/internal/client"
	"github.com/tributary-feed/tributary/internal/model"
)

// The users who join the usual dataset for the extreme cases. The star has
// fansPerUser followers for each usual user: a million by default. So has the
// star's first blog likes.
const (
	star, minor                         = "star", "minor"
	loner, dormant, typical, wide, full = "loner", "dormant", "typical", "wide", "full"

	fansPerUser = 50
	starBlogs   = 50_000
	publishes   = 41
)

func extremeUsers(users int, random *rand.Rand) []table {
	fans, fan := users*fansPerUser, func(i int) string { return fmt.Sprint("fan", i) }
	each := func(n int, visit func(i int)) {
		for i := range n {
			visit(i)
		}
	}
	return []table{
		{"users", "id,handle", func(emit func(...any)) {
			for _, name := range []string{star, minor, loner, dormant, typical, wide, full} {
				emit(name, name)
			}
			each(fans, func(i int) { emit(fan(i), fan(i)) })
		}},
		{"follows", "follower_id,followee_id", func(emit func(...any)) {
			each(fans, func(i int) { emit(fan(i), star) })
			each(100, func(i int) { emit(fan(i), minor) })
			each(100, func(i int) { emit(dormant, fan(i)) })
			for reader, count := range map[string]int{typical: 100, wide: 5_000, full: model.MaxRelations - 1} {
				emit(reader, star)
				each(min(count-1, users), func(i int) { emit(reader, users-i) })
			}
		}},
		{"blogs", "id,author_id,published_at,content", func(emit func(...any)) {
			each(starBlogs, func(i int) {
				emit(fmt.Sprint("star", i), star, timeOfBlog(users*blogsPerUser/starBlogs*i).Format(time.RFC3339), sentence(random))
			})
		}},
		{"likes", "user_id,blog_id", func(emit func(...any)) { each(fans, func(i int) { emit(fan(i), "star0") }) }},
	}
}

// extremes times what is out of the ordinary.
func (r *rig) extremes(ctx context.Context) error {
	if _, err := r.ours.load(ctx, "extreme", extremeUsers(r.Users, r.random)); err != nil {
		return err
	}
	ours, err := r.ours.serve(ctx)
	if err != nil {
		return err
	}
	if err := ours.signIn(ctx, star, minor, loner, dormant, typical, wide, full, "fan0"); err != nil {
		return err
	}
	steps := []func(context.Context, *node) error{r.wideReader, r.timeOperations, r.crowdLikes, r.publishToRead("pulled")}
	for _, step := range steps {
		if err := step(ctx, ours); err != nil {
			return err
		}
	}
	_ = ours.stop()
	if ours, err = r.ours.serve(ctx, "TRIBUTARY_PUSH_LIMIT=-1"); err != nil {
		return err
	}
	if err := r.publishToRead("pushed")(ctx, ours); err != nil {
		return err
	}
	_ = ours.stop()
	if ours, err = r.ours.serve(ctx); err != nil {
		return err
	}
	return errors.Join(r.eraseStar(ctx, ours), ours.stop())
}

func (r *rig) wideReader(ctx context.Context, ours *node) error {
	results, err := race(ctx,
		r.hammer(&ours.target, []request{{user: typical, query: firstPage}}), r.hammer(&ours.target, []request{{user: wide, query: firstPage}}))
	if err == nil {
		r.report.add("First page, for a reader of 5,000 authors", fmt.Sprintf("%s; of 100 authors %s", results[1], results[0]),
			results[0].over(results[1]), atMost(3, "%.2f× the time"))
	}
	return err
}

// publishToRead times a publish and a follower's read of it. The minor author
// goes first, so that only the star's rounds run beside the star's fan-out.
func (r *rig) publishToRead(mode string) func(context.Context, *node) error {
	return func(ctx context.Context, ours *node) error {
		times := map[string][]time.Duration{}
		for _, author := range []string{minor, star} {
			for range publishes {
				var (
					published struct {
						PublishBlog struct{ Blog struct{ ID string } }
					}
					read struct {
						Feed struct{ Nodes []struct{ ID string } }
					}
				)
				took, err := timed(func() error {
					return errors.Join(
						ours.as(author).Do(ctx, publish, client.Vars{"c": "news"}, &published),
						ours.as("fan0").Do(ctx, `{ feed(first: 1) { nodes { id } } }`, nil, &read))
				})
				if err != nil {
					return err
				}
				if read.Feed.Nodes[0].ID != published.PublishBlog.Blog.ID {
					return errors.New("a follower did not see a blog at once")
				}
				times[author] = append(times[author], took)
				time.Sleep(20 * time.Millisecond) // Long enough, in all, for fan-out to be under way.
			}
		}
		r.report.add(fmt.Sprintf("Publish until read, %d followers, %s", r.Users*fansPerUser, mode),
			fmt.Sprintf("%s ms; with 100 followers %s ms", millis(median(times[star])), millis(median(times[minor]))),
			median(times[star]).Seconds()/median(times[minor]).Seconds(), atMost(2, "%.2f× the time"))
		return nil
	}
}

// crowdLikes has every reader like and unlike one blog at once.
func (r *rig) crowdLikes(ctx context.Context, ours *node) error {
	blog, err := ours.idOf(ctx, "blog", "star0")
	if err != nil {
		return err
	}
	s, err := r.hammer(&ours.target, r.draw(func() (string, client.Vars) {
		verb := []string{"like", "unlike"}[r.random.IntN(2)]
		return `mutation($id: ID!) { ` + verb + `Blog(id: $id) { blog { likeCount } } }`, client.Vars{"id": blog}
	}))(ctx)
	r.report.add("Likes and unlikes of one blog at once", fmt.Sprintf("p99 %.0f ms", s.p99), s.rate, noTarget("%.0f/s"))
	return err
}

func (r *rig) eraseStar(ctx context.Context, ours *node) error {
	start := time.Now()
	if err := ours.Do(ctx, `mutation { deleteUser(id: "external:star") { deletedId } }`, nil, nil); err != nil {
		return err
	}
	answered := time.Since(start)
	const done = `DO $$ BEGIN WHILE EXISTS (SELECT FROM chores) LOOP COMMIT; PERFORM pg_sleep(0.2); END LOOP; END $$`
	if err := r.psql(ctx, r.ours.name, "", "-c", done); err != nil {
		return err
	}
	memory, err := ours.metric(ctx, "process_resident_memory_bytes")
	r.report.add(fmt.Sprintf("Erasing a user with %d followers and likes", r.Users*fansPerUser),
		fmt.Sprintf("deleteUser answers in %.1f s; the node ends at %.0f MiB", answered.Seconds(), memory/mebibyte), time.Since(start).Seconds(), noTarget("%.0f s"))
	return err
}

// idOf returns the API's id for a user's or a blog's external id.
func (n *node) idOf(ctx context.Context, field, externalID string) (string, error) {
	var data struct{ Found struct{ ID string } }
	err := n.Do(ctx, `query($id: ID!) { found: `+field+`(id: $id) { id } }`, client.Vars{"id": "external:" + externalID}, &data)
	return data.Found.ID, err
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()*1000) }
