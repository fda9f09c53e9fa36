package postgres

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
)

// Each runs a query and, for each row, scans it into dest and calls visit.
func Each(ctx context.Context, q Querier, query string, args, dest []any, visit func()) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// Column runs a query and returns its only column.
func Column[T any](ctx context.Context, q Querier, query string, args ...any) ([]T, error) {
	var (
		value  T
		values []T
	)
	err := Each(ctx, q, query, args, []any{&value}, func() { values = append(values, value) })
	return values, err
}

// Array spells numbers as a bigint[] parameter. pq.Array would do it by
// reflection for any type but int64 itself.
func Array[S ~[]N, N ~int64](numbers S) string {
	text := append(make([]byte, 0, 2+8*len(numbers)), '{')
	for i, n := range numbers {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(n), 10)
	}
	return string(append(text, '}'))
}

// IntoArray scans a bigint array of any dimensions into a new, flat slice.
func IntoArray[S ~[]N, N ~int64](dest *S) sql.Scanner {
	return scanner(func(src any) error {
		text, _ := src.([]byte)
		*dest = nil
		if text = bytes.Trim(text, "{}"); len(text) == 0 {
			return nil
		}
		*dest = make(S, 0, bytes.Count(text, []byte(","))+1)
		for digits := range bytes.SplitSeq(text, []byte(",")) {
			n, err := strconv.ParseInt(string(bytes.Trim(digits, "{}")), 10, 64)
			if err != nil {
				return err
			}
			*dest = append(*dest, N(n))
		}
		return nil
	})
}

// Into scans a bigint column into any integer type. database/sql would do it
// by way of a string for any type but int64 itself.
func Into[N ~int64 | ~int | ~int16](dest *N) sql.Scanner {
	return scanner(func(src any) error {
		n, ok := src.(int64)
		if !ok {
			return fmt.Errorf("expected an integer, not %T", src)
		}
		*dest = N(n)
		return nil
	})
}

// IntoJSON scans a jsonb column into a new value, or the zero value for NULL.
func IntoJSON[T any](dest *T) sql.Scanner {
	return scanner(func(src any) error {
		*dest = *new(T)
		if text, ok := src.([]byte); ok {
			return json.Unmarshal(text, dest)
		}
		return nil
	})
}

type scanner func(src any) error

func (s scanner) Scan(src any) error { return s(src) }

// DeleteInBatches deletes the rows that meet a condition, a few at a time so
// that no statement runs long. The table must have an id.
func (db *DB) DeleteInBatches(ctx context.Context, table, condition string) error {
	const batch = 10_000
	query := fmt.Sprintf(`DELETE FROM %[1]s WHERE id = ANY(ARRAY(SELECT id FROM %[1]s WHERE %s LIMIT %d))`, table, condition, batch)
	for {
		result, err := db.ExecContext(ctx, query)
		if err != nil {
			return err
		}
		if deleted, err := result.RowsAffected(); err != nil || deleted < batch {
			return err
		}
	}
}
