package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/kagami/kagami/internal/save"
)

// ReadFile reads a snapshot, merged with any changes that were written to the file after it.
// If there is no such file, the error is fs.ErrNotExist.
func ReadFile(path string) (*Snapshot, error) {
	s, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return (*Snapshot)(s), nil
}

// readFile takes no more memory than a sound header asks for and the file has.
func readFile(path string) (*save.Snapshot, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	header, err := readHeader(f)
	if err != nil {
		return nil, err
	}
	data := make([]byte, header.End())
	if _, err := io.ReadFull(f, data[copy(data, header.Bytes()):]); err != nil {
		return nil, err
	}
	return save.Parse(data)
}

func readHeader(f *os.File) (save.Header, error) {
	start, err := io.ReadAll(io.LimitReader(f, save.HeaderBytes))
	if err != nil {
		return save.Header{}, err
	}
	header, err := save.ParseHeader(start)
	if err != nil {
		return header, err
	}
	info, err := f.Stat()
	if err != nil {
		return header, err
	}
	return header, header.CheckSize(info.Size())
}

// WriteFile stores the snapshot in a file, and returns once that is on the disk. If the process
// dies meanwhile, the file holds either what it did before or the snapshot.
//
// What [Saver.Changes] captured is added to the file, which must hold all the captures from the
// last [Saver.World] on. Any other snapshot replaces the file. Write to one file from one goroutine.
func (s *Snapshot) WriteFile(path string) error {
	write := replaceFile
	if s.inner().IsChanges() {
		write = extendFile
	}
	if err := write(path, s.inner()); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// replaceFile keeps the permissions of a file that exists, and a symbolic link to it.
func replaceFile(path string, s *save.Snapshot) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, statErr := os.Stat(path)
	if statErr == nil && !old.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	dir := filepath.Dir(path)
	f, err := os.CreateTemp(dir, filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	if statErr == nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err = errors.Join(writeSynced(f, s.Bytes(), 0), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return err
	}
	return syncDir(dir)
}

// extendFile commits by one write of the header, which is within the disk's first sector.
func extendFile(path string, changes *save.Snapshot) (err error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, f.Close()) }()
	old, err := readHeader(f)
	if err != nil {
		return err
	}
	header, part, err := old.Extend(changes)
	if err != nil {
		return err
	}
	if err := writeSynced(f, part, old.End()); err != nil {
		return err
	}
	return writeSynced(f, header.Bytes(), 0)
}

func writeSynced(f *os.File, data []byte, at int64) error {
	if _, err := f.WriteAt(data, at); err != nil {
		return err
	}
	return f.Sync()
}

// syncDir makes a folder's new names last. Windows cannot be asked to.
func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
