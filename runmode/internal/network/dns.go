package network

import (
	"context"
	"errors"

	"golang.org/x/net/dns/dnsmessage"
)

// maxAnswer is what Go's resolver reads of a datagram.
const maxAnswer = 1232

// answer returns nil for a query that is not about the cluster. The record is what the answer was made from.
func (n names) answer(ctx context.Context, query []byte) ([]byte, *record, error) {
	var message dnsmessage.Message
	if err := message.Unpack(query); err != nil || len(message.Questions) != 1 {
		return nil, nil, errors.Join(errors.New("the query is not valid"), err)
	}
	question := message.Questions[0]
	found, err := n.lookUp(ctx, question.Name.String())
	if found == nil {
		return nil, nil, err
	}
	message.Response, message.Authoritative, message.Additionals = true, true, nil
	if len(found.addresses) == 0 {
		message.RCode = dnsmessage.RCodeNameError
	}
	add := func(kind dnsmessage.Type, body dnsmessage.ResourceBody) {
		if kind == question.Type {
			header := dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET}
			message.Answers = append(message.Answers, dnsmessage.Resource{Header: header, Body: body})
		}
	}
	for _, address := range found.addresses {
		if address.Is4() {
			add(dnsmessage.TypeA, &dnsmessage.AResource{A: address.As4()})
		} else {
			add(dnsmessage.TypeAAAA, &dnsmessage.AAAAResource{AAAA: address.As16()})
		}
	}
	for _, t := range found.targets {
		if name, err := dnsmessage.NewName(t.host); err == nil {
			add(dnsmessage.TypeSRV, &dnsmessage.SRVResource{Target: name, Port: uint16(t.port), Weight: 1})
		}
	}
	for {
		packed, err := message.Pack()
		if err != nil || len(packed) <= maxAnswer {
			return packed, found, err
		}
		message.Answers = message.Answers[:len(message.Answers)-1]
	}
}
