package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// quotedSplitter reads RFC 4180, and tells which cells were in quotes, as package csv does not.
type quotedSplitter struct {
	reader *csv.Reader
	tape   *tape
	cells  []Cell
}

func newQuotedSplitter(text io.Reader, head header) *quotedSplitter {
	s := &quotedSplitter{tape: &tape{source: text}}
	s.reader = csv.NewReader(s.tape)
	s.reader.Comma, s.reader.FieldsPerRecord, s.reader.ReuseRecord = rune(head.separator), -1, true
	s.reader.TrimLeadingSpace = head.isPadded()
	return s
}

func (s *quotedSplitter) next() (Row, error) {
	fields, err := s.reader.Read()
	firstUnread := s.tape.lines + 1
	raw := bytes.Trim(s.tape.cut(s.reader.InputOffset()), "\r\n")
	if broken, ok := errors.AsType[*csv.ParseError](err); ok {
		return s.misquoted(string(raw), broken), nil
	} else if err != nil {
		return Row{Line: firstUnread}, err
	}

	s.cells = s.cells[:0]
	start, _ := s.reader.FieldPos(0)
	rawLine := start
	for i, text := range fields {
		line, column := s.reader.FieldPos(i)
		for ; rawLine < line; rawLine++ {
			_, raw, _ = bytes.Cut(raw, []byte("\n"))
		}
		cell := Cell{text, Bare}
		if column <= len(raw) && raw[column-1] == '"' {
			cell.Form = Quoted
		}
		s.cells = append(s.cells, cell)
	}
	return Row{Line: start, Cells: s.cells}, nil
}

// misquoted handles a record that breaks the rules of quoting. The reader's
// LazyQuotes would instead run on into later rows, and lose them silently.
func (s *quotedSplitter) misquoted(raw string, broken *csv.ParseError) Row {
	row := Row{Line: broken.StartLine}
	separator := string(s.reader.Comma)
	// Plain TSV never quotes, and in CSV a quote that opens no cell can only be text.
	quotesAreText := separator == "\t" || !strings.Contains(separator+strings.ReplaceAll(raw, " ", ""), separator+`"`)
	const remedy = `put the cell in quotes and write each quote in it as "", or pass --backslash=escape if MySQL wrote the file`
	switch below := broken.Line - broken.StartLine; {
	case below > 0:
		row.Problem = fmt.Sprintf("a quote is not closed properly, and takes in the next %d line(s); %s", below, remedy)
	case !quotesAreText:
		row.Problem = "a quote is out of place; " + remedy
	default:
		for text := range strings.SplitSeq(raw, separator) {
			row.Cells = append(row.Cells, Cell{text, Bare})
		}
	}
	return row
}

// tape keeps what has been read from source until it is cut off.
type tape struct {
	source io.Reader
	kept   []byte
	// offset and lines measure what has been cut off.
	offset int64
	lines  int
}

func (t *tape) Read(p []byte) (int, error) {
	if len(t.kept) > maxRowBytes {
		return 0, errRowTooLong
	}
	n, err := t.source.Read(p)
	t.kept = append(t.kept, p[:n]...)
	return n, err
}

func (t *tape) cut(end int64) []byte {
	piece := t.kept[:end-t.offset]
	t.kept, t.offset = t.kept[len(piece):], end
	t.lines += bytes.Count(piece, []byte("\n"))
	return piece
}
