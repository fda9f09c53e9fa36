package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tributary-feed/tributary/internal/model"
)

const (
	blogsPerUser   = 25
	followsPerUser = 110
	likesPerUser   = 50
	wordsPerBlog   = 26
	blogEvery      = 5 * time.Second
)

// firstBlogAt leaves room, before today, for the blogs of a million users.
var firstBlogAt = time.Date(2022, 1, 1, 0, 0, 0, 0, time.UTC)

// words needs both escaping and more than ASCII, as real text does.
var words = strings.Fields(`noodles river market morning quiet train garden letter bridge winter 今天 出太阳了 café "finally" shipped bicycle`)

// table is an import file: its name, its header, and a function that emits its rows.
type table struct {
	name, header string
	rows         func(emit func(fields ...any))
}

// socialGraph is a few accounts that most people follow, and a long tail.
func socialGraph(users int, random *rand.Rand) []table {
	blogs, byFame := users*blogsPerUser, random.Perm(users)
	eachUser := func(count int, draw func() int, emit func(...any), skipSelf bool) {
		for user := 1; user <= users; user++ {
			drawn := make([]int64, count)
			for i := range drawn {
				drawn[i] = int64(draw())
			}
			for _, other := range model.SetOf(drawn) {
				if !skipSelf || other != int64(user) {
					emit(user, other)
				}
			}
		}
	}
	return []table{
		{"users", "id,handle,name,avatar_url", func(emit func(...any)) {
			for id := 1; id <= users; id++ {
				emit(id, fmt.Sprint("user", id), fmt.Sprint("User Number ", id), fmt.Sprintf("https://img.example/%d.png", id))
			}
		}},
		{"follows", "follower_id,followee_id", func(emit func(...any)) {
			famous := func() int { return byFame[int(math.Pow(float64(users), math.Pow(random.Float64(), 0.6)))-1] + 1 }
			eachUser(followsPerUser, famous, emit, true)
		}},
		{"blogs", "id,author_id,published_at,title,content", func(emit func(...any)) {
			for id := 1; id <= blogs; id++ {
				emit(id, 1+random.IntN(users), timeOfBlog(id).Format(time.RFC3339), fmt.Sprint("Blog ", id), sentence(random))
			}
		}},
		{"likes", "user_id,blog_id", func(emit func(...any)) {
			newish := func() int { return blogs - int(math.Pow(random.Float64(), 3)*float64(blogs)) }
			eachUser(likesPerUser, newish, emit, false)
		}},
	}
}

func timeOfBlog(id int) time.Time { return firstBlogAt.Add(time.Duration(id) * blogEvery) }

func sentence(random *rand.Rand) string {
	chosen := make([]string, wordsPerBlog)
	for i := range chosen {
		chosen[i] = words[random.IntN(len(words))]
	}
	return strings.Join(chosen, " ")
}

func writeTables(folder string, tables []table) error {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	for _, t := range tables {
		file, err := os.Create(filepath.Join(folder, t.name+".csv"))
		if err != nil {
			return err
		}
		// A csv.Writer keeps its first error.
		out, record := csv.NewWriter(file), strings.Split(t.header, ",")
		_ = out.Write(record)
		t.rows(func(fields ...any) {
			for i, field := range fields {
				record[i] = fmt.Sprint(field)
			}
			_ = out.Write(record)
		})
		out.Flush()
		if err := errors.Join(out.Error(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
