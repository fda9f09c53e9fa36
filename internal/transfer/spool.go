package transfer

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"os"
)

// spool keeps bad rows in a temporary file. There may be millions, and to
// report them from the transaction would make writers wait for a terminal.
type spool struct {
	file    *os.File
	encoder *gob.Encoder
	// err is the first failure of add.
	err error
}

func (s *spool) add(row BadRow) {
	if s.file == nil && s.err == nil {
		s.file, s.err = os.CreateTemp("", "tributary-bad-rows-")
		s.encoder = gob.NewEncoder(s.file)
	}
	if s.err == nil {
		s.err = s.encoder.Encode(row)
	}
}

func (s *spool) replay(visit func(BadRow)) error {
	if s.file == nil {
		return nil
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	for decoder := gob.NewDecoder(bufio.NewReader(s.file)); ; {
		var row BadRow
		if err := decoder.Decode(&row); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(row)
	}
}

func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
