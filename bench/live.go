package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/tributary-feed/tributary/internal/client"
)

const (
	deliveries   = 9
	subscription = `subscription { feedUpdated { kind headCursor edge { cursor node { ` + blogFields + ` } } } }`
	// bareAddrVariable makes this program the bare broadcaster, so that it has a process to itself, as Tributary has.
	bareAddrVariable = "BENCH_BARE_ADDR"
)

// subscribers has half of the users subscribe, on top of their usual follows, to one author.
func (r *rig) subscribers(ctx context.Context) error {
	users := make([]string, r.Users/2)
	for i := range users {
		users[i] = strconv.Itoa(i + 1)
	}
	_, err := r.ours.load(ctx, "live", []table{
		{"users", "id", func(emit func(...any)) { emit("broadcaster") }},
		{"follows", "follower_id,followee_id", func(emit func(...any)) {
			for _, user := range users {
				emit(user, "broadcaster")
			}
		}},
	})
	if err != nil {
		return err
	}
	ours, err := r.ours.serve(ctx)
	if err != nil {
		return err
	}
	if err := ours.signIn(ctx, append(users, "broadcaster")...); err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	subscribed, err := r.subscribe(ctx, ours, users)
	if err != nil {
		return err
	}
	ourTime, event, err := subscribed.medianDelivery(ctx, func() error {
		return ours.as("broadcaster").Do(ctx, publish, client.Vars{"c": sentence(r.random)}, nil)
	})
	if err != nil {
		return err
	}
	// One audience at a time, to stay within the usual limit on open files.
	_ = ours.stop()
	bareURL, listening, err := r.startBareBroadcast(ctx, len(users))
	if err != nil {
		return err
	}
	bareTime, _, err := listening.medianDelivery(ctx, func() error { return post(ctx, bareURL, event) })
	if err != nil {
		return err
	}
	r.report.add(fmt.Sprintf("Last delivery to %d subscribers", len(users)),
		fmt.Sprintf("%d ms from the publish; a bare broadcast %d ms", ourTime.Milliseconds(), bareTime.Milliseconds()),
		ourTime.Seconds()/bareTime.Seconds(), atMost(3, "%.2f× bare"))
	return nil
}

// subscribe opens a subscription for each user, and reports the memory that they take.
func (r *rig) subscribe(ctx context.Context, ours *node, users []string) (audience, error) {
	before, err := ours.metric(ctx, "process_resident_memory_bytes")
	if err != nil {
		return nil, err
	}
	subscribed, err := gather(ctx, len(users), func(i int) (*websocket.Conn, error) {
		s, err := dial(ctx, ours.as(users[i]))
		if err != nil {
			return nil, err
		}
		return s.Conn, s.send(ctx, subscription, nil)
	})
	for open := 0.0; err == nil && open < float64(len(users)); time.Sleep(100 * time.Millisecond) {
		open, err = ours.metric(ctx, "tributary_subscribers")
	}
	if err != nil {
		return nil, err
	}
	after, err := ours.metric(ctx, "process_resident_memory_bytes")
	r.report.add("Memory for an idle subscriber", fmt.Sprintf("growth in resident memory with %d of them", len(users)),
		(after-before)/float64(len(users))/1000, atMost(64, "%.0f KB"))
	return subscribed, err
}

// audience yields the events that a number of sockets receive. Its capacity is that number.
type audience chan []byte

func gather(ctx context.Context, size int, connect func(i int) (*websocket.Conn, error)) (audience, error) {
	events := make(audience, size)
	return events, inParallel(ctx, size, func(_ context.Context, i int) error {
		conn, err := connect(i)
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = conn.CloseNow() })
		go func() {
			for uncancelled := context.WithoutCancel(ctx); ; {
				_, event, err := conn.Read(uncancelled)
				if err != nil {
					_ = conn.CloseNow()
					return
				}
				if bytes.Contains(event, []byte(`"ADDED"`)) {
					events <- event
				}
			}
		}()
		return nil
	})
}

func (a audience) medianDelivery(ctx context.Context, send func() error) (_ time.Duration, event []byte, err error) {
	times := make([]time.Duration, deliveries)
	for i := 0; i < deliveries && err == nil; i++ {
		times[i], event, err = a.await(ctx, send)
	}
	return median(times), event, err
}

// await returns the time from the start of send until every socket has had an event, and one such event.
func (a audience) await(ctx context.Context, send func() error) (took time.Duration, event []byte, err error) {
	time.Sleep(time.Second) // For fan-out from the round before.
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	start := time.Now()
	if err := send(); err != nil {
		return 0, nil, err
	}
	for range cap(a) {
		select {
		case event = <-a:
		case <-ctx.Done():
			return 0, nil, fmt.Errorf("wait for every subscriber: %w", ctx.Err())
		}
	}
	return time.Since(start), event, nil
}

func (r *rig) startBareBroadcast(ctx context.Context, size int) (url string, _ audience, _ error) {
	addr, err := freeAddr(ctx)
	if err != nil {
		return "", nil, err
	}
	if _, err := r.start(ctx, addr, []string{bareAddrVariable + "=" + addr}, os.Args[0]); err != nil {
		return "", nil, err
	}
	listening, err := gather(ctx, size, func(int) (*websocket.Conn, error) {
		conn, _, err := websocket.Dial(ctx, "ws://"+addr, nil) //nolint:bodyclose // Dial's body is not the caller's.
		return conn, err
	})
	return "http://" + addr, listening, err
}

// serveBareBroadcast writes each POST's body to every WebSocket, on all cores.
func serveBareBroadcast(addr string) error {
	var (
		mu    sync.Mutex
		conns []*websocket.Conn
	)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			conns = append(conns, conn)
		}
	})
	mux.HandleFunc("POST /", func(_ http.ResponseWriter, r *http.Request) {
		event, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		ctx := context.WithoutCancel(r.Context())
		for share := range slices.Chunk(conns, len(conns)/runtime.NumCPU()+1) {
			go func() {
				for _, conn := range share {
					_ = conn.Write(ctx, websocket.MessageText, event)
				}
			}()
		}
	})
	return (&http.Server{Addr: addr, Handler: mux, ReadHeaderTimeout: time.Minute}).ListenAndServe()
}

func post(ctx context.Context, url string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
