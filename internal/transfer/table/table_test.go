package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tributary-feed/tributary/internal/transfer/table"
)

var forms = map[table.Form]string{table.Absent: "-", table.Bare: "%s", table.Quoted: "<%s>", table.Exact: "'%s'", table.Nested: "(%s)"}

func wanted() *table.Columns {
	return &table.Columns{Wanted: []table.Column{{Name: "user_id", Required: true}, {Name: "text"}}}
}

// read spells each row as "LINE user_id|text", with marks for the cells' forms, or as "LINE !problem".
func read(text string, format table.Format, dialect table.Dialect) (rows []string, err error) {
	err = table.Read(strings.NewReader(text), format, dialect, wanted(), func(row table.Row) error {
		var cells []string
		for _, cell := range row.Cells {
			cells = append(cells, strings.Replace(forms[cell.Form], "%s", cell.Text, 1))
		}
		if row.Problem != "" {
			cause, _, _ := strings.Cut(row.Problem, ";")
			cells = []string{"!" + cause}
		}
		rows = append(rows, fmt.Sprint(row.Line, " ", strings.Join(cells, "|")))
		return nil
	})
	return rows, err
}

func TestRead(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("user_id\ttext\r\n1\t今天\r\n")
	require.NoError(t, err)
	escapes := table.Dialect{Backslash: table.BackslashEscapes}

	for name, c := range map[string]struct {
		format  table.Format
		dialect table.Dialect
		text    string
		want    []string
	}{
		"titles, semicolons and blank rows": {
			format: table.CSV, text: "\ufeffsep=;\r\nMy users, 2024;;\r\n Text ;Extra;User ID\r\n;;\r\n\r\na,b;x;1\r\n",
			want: []string{"6 1|a,b"},
		},
		"quotes are told apart across lines": {
			format: table.CSV, text: "extra,text,userId\n\n\"a\r\nb\",\"NULL\",NULL\nx,NULL,\"2\"",
			want: []string{"3 NULL|<NULL>", "5 <2>|NULL"},
		},
		"a space after each comma":      {format: table.CSV, text: "user_id, text\n1, \"a, b\"\n2, c\n", want: []string{"2 1|<a, b>", "3 2|c"}},
		"a space that is text":          {format: table.CSV, text: "user_id,text\n1, a \n", want: []string{"2 1| a "}},
		"joined files":                  {format: table.CSV, text: "user_id\n1\n\ufeffuser_id\n2\n", want: []string{"2 1|-", "4 2|-"}},
		"separators at the end":         {format: table.CSV, text: "user_id,text,\n1,a\n2,b,,\n", want: []string{"2 1|a", "3 2|b"}},
		"one column and a separator":    {format: table.CSV, text: "user_id;\n1;\n", want: []string{"2 1|-"}},
		"an empty file":                 {format: table.CSV},
		"a spreadsheet's Unicode text":  {format: table.TSV, text: utf16, want: []string{"2 1|今天"}},
		"quotes in plain TSV are text":  {format: table.TSV, text: "user_id\ttext\n1\t\"at last\" done\n", want: []string{`2 1|"at last" done`}},
		"a quote inside a cell is text": {format: table.CSV, text: "user_id,text\n1,a 5\" nail\n", want: []string{`2 1|a 5" nail`}},
		"rows of the wrong width": {
			format: table.CSV, text: "user_id,text\n1\n2,a,b\n3,c\n",
			want: []string{"2 !the row has 1 cells and the header 2", "3 !the row has 3 cells and the header 2", "4 3|c"},
		},
		"broken quotes": {
			format: table.CSV, text: "user_id,text\n1,\"a\" b\n2,c\n3,\"open\n4,d\n",
			want: []string{"2 !a quote is out of place", "3 2|c", "4 !a quote is not closed properly, and takes in the next 1 line(s)"},
		},
		"a doubtful backslash": {
			format: table.TSV, text: "user_id\ttext\n1\tC:\\new\n2\t\\N\n",
			want: []string{"2 !a backslash could be text or an escape", `3 2|\N`},
		},
		"a backslash said to be text": {
			format: table.TSV, dialect: table.Dialect{Backslash: table.BackslashIsText}, text: "user_id\ttext\n1\tC:\\new\n",
			want: []string{`2 1|C:\new`},
		},
		"PostgreSQL's COPY": {
			format: table.TSV, dialect: escapes, text: "user_id\ttext\n1\t\"a\"\\n\\\\b\n2\t\\N\n3\t\\\\N\n4\t",
			want: []string{"2 1|<\"a\"\n\\b>", "3 2|-", `4 3|<\N>`, "5 4|"},
		},
		"a header that was also given": {
			format: table.CSV, dialect: table.Dialect{Header: []string{"user_id", "text"}}, text: "USER_ID,Text\n1,a\n",
			want: []string{"2 1|a"},
		},
		"MySQL's INTO OUTFILE": {
			format: table.CSV, dialect: table.Dialect{Backslash: table.BackslashEscapes, Header: []string{"user_id", "text"}},
			text: "1,\"say \\\"hi\\\",\\\nyou\"\r\n2,\"open\n3,a\\,b\n",
			want: []string{"1 1|<say \"hi\",\nyou>", "3 !a quote is out of place", "4 3|<a,b>"},
		},
		"JSON Lines": {
			format: table.JSONLines,
			text: "\ufeff{\"userId\": 12345678901234567890, \"text\": \"\"}\r\n\n{\"user_id\": null, \"text\": [1]}\n[]\n{\"text\": \"caf\xe9\"}\n{\"user_id\":1,\"userId\":2}\n" +
				`{"text": "cut short \ud83d"}` + "\n" + `{"text": "a", "text": "b"}`,
			want: []string{
				"1 12345678901234567890|''", "3 -|([1])", "4 !the line is not a JSON object", "5 !the line is not UTF-8", `6 !two columns are named "userId"`,
				"7 !the line is not valid JSON (jsontext: invalid surrogate pair `\\ud83d\"}` in string within \"/text\" after offset 20)",
				`8 !the line is not valid JSON (jsontext: duplicate object member name "text")`,
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rows, err := read(c.text, c.format, c.dialect)
			require.NoError(t, err)
			assert.Equal(t, c.want, rows)
		})
	}
}

func TestUnreadableFilesAreExplained(t *testing.T) {
	t.Parallel()
	for want, text := range map[string]string{
		"--map user_id=ITS_NAME":   "uid,text\n1,a\n",
		"--columns":                "1,a\n",
		"two columns are named":    "user_id,User ID\n1,2\n",
		"is not UTF-8":             "\xd3\xc3\xbb\xa7,\xce\xc4\n",
		"bare carriage return":     "user_id,text\r1,a\r",
		"line 3: the row is over ": "user_id,text\n1,a\n2,\"" + strings.Repeat("never closed\n", 2<<20),
	} {
		_, err := read(text, table.CSV, table.Dialect{})
		assert.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"title\nuser_id;text\r\n1;\"a\n\"\"b\"\n", "user_id\ttext\n\\N\t\"a\\\n", `{"user_id": 1, "text": ["\u00e9"]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []table.Format{table.CSV, table.TSV, table.JSONLines} {
			for _, backslash := range []table.Backslash{"", table.BackslashEscapes} {
				columns, previous := wanted(), 0
				// A file may be refused, but the rows that it yields must be whole and in order.
				_ = table.Read(strings.NewReader(text), format, table.Dialect{Backslash: backslash}, columns, func(row table.Row) error {
					require.Greater(t, row.Line, previous)
					require.NotEqual(t, row.Problem != "", len(row.Cells) == len(columns.Wanted), "either a problem or every cell")
					previous = row.Line
					return nil
				})
			}
		}
	})
}
