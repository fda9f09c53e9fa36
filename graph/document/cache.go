package document

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/maypok86/otter/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/tributary-feed/tributary/internal/fault"
)

// Clients of automatic persisted queries match this message or this code.
const (
	persistedQueryNotFound     = "PersistedQueryNotFound"
	persistedQueryNotFoundCode = "PERSISTED_QUERY_NOT_FOUND"
)

// Cache holds valid documents, by their text and by the hashes that clients
// have persisted them under. It is safe for concurrent use.
type Cache struct {
	schema    *ast.Schema
	documents *otter.Cache[cacheKey, *document]
}

// cacheKey has one of its fields set.
type cacheKey struct {
	text, hash string
}

// NewCache returns a cache that holds about maxBytes at most.
func NewCache(schema *ast.Schema, maxBytes int64) *Cache {
	return &Cache{schema: schema, documents: otter.Must(&otter.Options[cacheKey, *document]{
		MaximumWeight: uint64(max(maxBytes, 1)),
		Weigher:       func(_ cacheKey, doc *document) uint32 { return uint32(doc.bytes) },
		// Upkeep is too brief to be worth a goroutine.
		Executor: func(upkeep func()) { upkeep() },
	})}
}

// load returns the document that a request sends or refers to.
func (c *Cache) load(text string, extensions map[string]any) (*document, gqlerror.List) {
	persisted := extensions["persistedQuery"]
	if persisted == nil {
		return c.loadText(text)
	}
	hash, err := persistedHash(persisted)
	if err != nil {
		return nil, refuse(err)
	}
	if text == "" {
		if doc, ok := c.documents.GetIfPresent(cacheKey{hash: hash}); ok {
			return doc, nil
		}
		return nil, gqlerror.List{coded(persistedQueryNotFoundCode, &gqlerror.Error{Message: persistedQueryNotFound})}
	}

	if sum := sha256.Sum256([]byte(text)); hex.EncodeToString(sum[:]) != hash {
		return nil, refuse(fault.Invalid("sha256Hash", "does not match the query"))
	}
	doc, errs := c.loadText(text)
	if errs == nil {
		c.documents.Set(cacheKey{hash: hash}, doc)
	}
	return doc, errs
}

func (c *Cache) loadText(text string) (*document, gqlerror.List) {
	if doc, ok := c.documents.GetIfPresent(cacheKey{text: text}); ok {
		return doc, nil
	}
	doc, errs := compile(c.schema, text)
	if errs == nil {
		c.documents.Set(cacheKey{text: text}, doc)
	}
	return doc, errs
}

func persistedHash(extension any) (string, error) {
	fields, _ := extension.(map[string]any)
	hash, _ := fields["sha256Hash"].(string)
	if fmt.Sprint(fields["version"]) != "1" || hash == "" {
		return "", fault.Invalid("persistedQuery", "must have version 1 and a sha256Hash")
	}
	return hash, nil
}
