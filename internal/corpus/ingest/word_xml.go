package ingest

import (
	"archive/zip"
	"encoding/xml"
	"fmt"
	"path"
)

// maxUnpacked bounds the XML that is read from one Word file. Word writes about ten bytes of it for each of text.
const maxUnpacked = 64 << 20

// An element is a piece of a Word file's XML. Its methods accept nil, as an element that is missing.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []*element `xml:",any"`
}

// find follows a path of names down from e.
func (e *element) find(names ...string) *element {
	if e == nil || len(names) == 0 {
		return e
	}
	for _, child := range e.Children {
		if child.XMLName.Local == names[0] {
			return child.find(names[1:]...)
		}
	}
	return nil
}

// all returns the elements of a name under e, at any depth but not within one another.
func (e *element) all(name string) (found []*element) {
	if e == nil {
		return nil
	}
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		} else {
			found = append(found, child.all(name)...)
		}
	}
	return found
}

func (e *element) attr(name string) string {
	for i := 0; e != nil && i < len(e.Attrs); i++ {
		if e.Attrs[i].Name.Local == name {
			return e.Attrs[i].Value
		}
	}
	return ""
}

func (e *element) value() string { return e.attr("val") }

// on reads a switch, which is on if it is there and does not say otherwise.
func (e *element) on() bool {
	return e != nil && e.value() != "0" && e.value() != "false" && e.value() != "off"
}

// A visitor is given the children of a part's root one at a time, so that a long document is never in memory whole.
type visitor func(*element) error

type parent struct {
	Children visitor `xml:",any"`
}

func (visit visitor) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	if start.Name.Local == "body" {
		return d.DecodeElement(&parent{visit}, &start)
	}
	var e element
	if err := d.DecodeElement(&e, &start); err != nil {
		return err
	}
	return visit(&e)
}

// An archive is the parts of a Word file. It keeps the first error of reading them.
type archive struct {
	*zip.Reader
	unpacked uint64
	err      error
}

// each visits the parts whose names match a pattern, and reports whether there are any.
func (a *archive) each(pattern string, visit visitor) (found bool) {
	for _, file := range a.File {
		if match, _ := path.Match("word/"+pattern+".xml", file.Name); match && a.err == nil {
			found, a.err = true, a.read(file, visit)
		}
	}
	return found
}

func (a *archive) read(file *zip.File, visit visitor) error {
	// Package zip refuses a part that is longer than it claims to be.
	a.unpacked += min(file.UncompressedSize64, maxUnpacked+1)
	if a.unpacked > maxUnpacked {
		return fmt.Errorf("%w: it unpacks to more than %d MiB, so split it", ErrTooLarge, maxUnpacked>>20)
	}
	part, err := file.Open()
	if err != nil {
		return err
	}
	return xml.NewDecoder(part).Decode(&parent{visit})
}
