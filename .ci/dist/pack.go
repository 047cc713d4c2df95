package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"time"
)

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// packed is every file's time, so that the same programs give the same checksum.
var packed = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// pack makes the kind of archive that a system opens with no other tool.
func pack(goos string, files []file) (data []byte, extension string, err error) {
	var archive bytes.Buffer
	if goos == "windows" {
		extension, err = ".zip", writeZip(&archive, files)
	} else {
		extension, err = ".tar.gz", writeTarball(&archive, files)
	}
	return archive.Bytes(), extension, err
}

func writeZip(to io.Writer, files []file) error {
	archive := zip.NewWriter(to)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: packed}
		header.SetMode(f.mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(f.data)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeTarball(to io.Writer, files []file) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: packed})
		if err == nil {
			_, err = archive.Write(f.data)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}
