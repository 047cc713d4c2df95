package aks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

// signIn makes a failure to get a token recognisable, whichever credential it came from.
type signIn struct{ azcore.TokenCredential }

type signInError struct{ error }

func (e signInError) Unwrap() error { return e.error }

func (c signIn) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := c.TokenCredential.GetToken(ctx, options)
	if err != nil && ctx.Err() == nil {
		return token, signInError{err}
	}
	return token, err
}

func errorCode(err error) string {
	if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return response.ErrorCode
	}
	return ""
}

// notFound is false for a missing subscription, which is also a 404.
func notFound(err error) bool {
	response, ok := errors.AsType[*azcore.ResponseError](err)
	return ok && response.StatusCode == http.StatusNotFound && !strings.Contains(response.ErrorCode, "Subscription")
}

// unregisteredCodes all mean that the subscription lacks a resource provider.
var unregisteredCodes = []string{
	"MissingSubscriptionRegistration", "MissingRegistrationForResourceProvider", "Subscription Not Registered", "SubscriptionNotRegistered",
}

// explain replaces the SDK's dump of a response by its message and the next step.
func explain(doing string, err error) error {
	if cause, ok := errors.AsType[signInError](err); ok {
		return fmt.Errorf("not signed in to Azure: run \"az login\", or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET: %w", cause)
	}
	response, ok := errors.AsType[*azcore.ResponseError](err)
	if err == nil {
		return nil
	} else if !ok {
		return fmt.Errorf("%s: %w", doing, err)
	}
	var body struct {
		Message string
		Error   struct{ Message string }
	}
	if response.RawResponse != nil {
		payload, _ := runtime.Payload(response.RawResponse)
		_ = json.Unmarshal(payload, &body)
	}
	next := "run the command again to go on from here"
	switch code := response.ErrorCode; {
	case strings.Contains(code, "Quota"):
		next = "ask for more quota, or choose less with aks.WithNodeSize and aks.WithNodeCount, or another aks.WithLocation"
	case strings.Contains(code, "Sku") || strings.Contains(code, "VMSize") || strings.Contains(body.Message+body.Error.Message, "VM size"):
		next = "choose another aks.WithNodeSize or aks.WithLocation"
	case slices.Contains(unregisteredCodes, code):
		next = "register the provider that it names, with \"az provider register --namespace NAME\""
	case strings.Contains(code, "Subscription"):
		next = "check AZURE_SUBSCRIPTION_ID against \"az account list\""
	case response.StatusCode == http.StatusUnauthorized:
		next = "sign in again with \"az login\", to the subscription's tenant"
	case response.StatusCode == http.StatusForbidden:
		next = "ask for the role Contributor on the group and, for the AcrPull assignment, Role Based Access Control Administrator on the registry"
	case response.StatusCode == http.StatusTooManyRequests:
		next = "Azure is throttling this subscription: wait some minutes, then " + next
	}
	return fmt.Errorf("%s: Azure answered %s\n%s", doing,
		strings.TrimSpace(fmt.Sprintf("%d %s: %s%s", response.StatusCode, response.ErrorCode, body.Message, body.Error.Message)), next)
}
