package inbox

import (
	"crypto/rand"
	"strconv"

	"github.com/tributary-feed/tributary/internal/model"
)

// Partitions is how many groups readers fall into. Each has its own mark, in
// the same cluster slot as its inboxes.
const Partitions = 16

// PartitionOf returns a reader's partition.
func PartitionOf(reader model.UserID) int { return int(reader % Partitions) }

// prefix keeps apart databases that share a Redis, and a database from its own past.
func prefix(era model.Era) string { return "tributary:" + era.Incarnation + ":" }

// partitionPrefix includes the size, because a node that trimmed inboxes to a
// smaller one would make them look complete to the others.
func (s *Store) partitionPrefix(era model.Era, partition int) string {
	return prefix(era) + strconv.Itoa(s.config.Size) + ":{" + strconv.Itoa(partition) + "}:"
}

func inboxKey(partitionPrefix string, reader model.UserID) string {
	return partitionPrefix + "feeds:" + strconv.FormatInt(int64(reader), 10)
}

func markKey(partitionPrefix string) string { return partitionPrefix + "mark" }

func newToken() string { return rand.Text()[:16] }
