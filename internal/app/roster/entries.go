package roster

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"delibera/internal/app/config"
	"delibera/internal/app/provider"
	"delibera/internal/llm"
	"delibera/internal/store/rates"
)

var (
	// A provider's name goes into Redis keys, and before the slash of provider/model.
	providerName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
	// Only capitals are allowed, which also catches a key pasted in place of its variable's name.
	variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]{0,127}$`)
)

func (l *loader) addProvider(field string, entry providerEntry) {
	name, address, variable := strings.TrimSpace(entry.Name), strings.TrimSpace(entry.URL), strings.TrimSpace(entry.APIKeyEnv)
	l.Require(field+".name", providerName.MatchString(name), "a provider's name is 1 to 64 letters, digits or characters from _.-")
	l.Require(field+".name", !slices.ContainsFunc(l.providers, func(p Provider) bool { return strings.EqualFold(p.Name, name) }),
		"%.60q is taken by an earlier provider", name)
	kind, err := provider.Parse(entry.Type)
	l.Check(field+".type", err)
	// Neither value is repeated, since either could contain a secret.
	l.Require(field+".url", address == "" || isWebURL(address), "it must be a URL such as http://host:port or https://host/path")
	l.Require(field+".url", address != "" || kind.Spec().MissingURL == "", "%s", kind.Spec().MissingURL)
	l.Require(field+".apiKeyEnv", variable == "" || variableName.MatchString(variable),
		"it must name a variable in capitals, such as OPENAI_API_KEY, and not be the key itself")

	defaults := config.Default()
	defaults.Provider = kind
	p := Provider{
		Name: name, Type: kind, keyVariable: variable,
		Concurrency: l.count(field+".concurrency", entry.Concurrency, 0, defaults.Concurrency()),
		rate: rates.Limit{
			Requests: l.count(field+".requestsPerMinute", entry.RequestsPerMinute, 0, 0),
			Tokens:   l.count(field+".tokensPerMinute", entry.TokensPerMinute, 0, 0),
		},
		headers: l.headers(field+".headers", entry.Headers),
		endpoint: llm.Endpoint{URL: address, Settings: llm.Settings{
			Type:   "its type in the providers file",
			URL:    "its url in the providers file",
			APIKey: cmp.Or(variable, "its apiKeyEnv in the providers file"),
			Model:  "its name in the providers file",
		}},
	}
	if kind.Spec().Simulated && len(entry.Models) == 0 {
		entry.Models = []modelEntry{{Name: defaults.ModelName()}}
	}
	l.Require(field+".models", len(entry.Models) > 0, "list at least one model")
	for i, model := range entry.Models {
		l.addModel(fmt.Sprintf("%s.models[%d]", field, i), model, &p, defaults)
	}
	l.providers = append(l.providers, p)
}

func isWebURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func (l *loader) addModel(field string, entry modelEntry, p *Provider, settings config.Config) {
	name := strings.TrimSpace(entry.Name)
	l.Require(field+".name", name != "", "a model needs a name")
	l.Check(field+".name", checkModelName(name))
	l.Require(field+".name", !slices.ContainsFunc(p.Models, func(other string) bool { return strings.EqualFold(other, name) }),
		"%.60q is listed twice", name)
	l.Require(field+".name", !p.Type.Spec().Simulated || name == settings.ModelName(),
		"a simulated provider's model is named %s, so that made-up text never carries a real model's name", settings.ModelName())

	settings.Model = name
	settings.ContextTokens = l.count(field+".contextTokens", entry.ContextTokens, 1, 0)
	settings.MaxOutputTokens = l.count(field+".maxOutputTokens", entry.MaxOutputTokens, 1, 0)
	var err error
	settings.ReasoningEffort, err = config.ParseEffort(entry.Effort)
	l.Check(field+".effort", err)
	model := newModel(p.Name, settings)
	l.Require(field+".maxOutputTokens", model.MaxOutputTokens <= model.ContextTokens/2,
		"%d leaves too little of a %d-token window for the prompt; keep it to half, or raise contextTokens",
		model.MaxOutputTokens, model.ContextTokens)
	if entry.Tools != nil && l.Require(field+".tools", *entry.Tools >= 0 && *entry.Tools <= 1, "it must be a number from 0 to 1") {
		model.Tools = *entry.Tools
	}
	if entry.Price != nil {
		model.Price = l.price(field+".price", *entry.Price, p.Type)
	}
	p.Models = append(p.Models, name)
	l.models = append(l.models, model)
	l.fallbacks = append(l.fallbacks, fallback{field + ".fallback", strings.TrimSpace(entry.Fallback)})
}

func (l *loader) price(field string, entry priceEntry, kind provider.Type) *llm.Price {
	price := &llm.Price{Input: l.dollars(field+".input", entry.Input), Output: l.dollars(field+".output", entry.Output)}
	if entry.CachedInput != nil {
		price.CachedInput = new(l.dollars(field+".cachedInput", entry.CachedInput))
	}
	switch factor := kind.Spec().CacheWriteFactor; {
	case entry.CacheWrite != nil:
		price.CacheWrite = new(l.dollars(field+".cacheWrite", entry.CacheWrite))
	case factor > 0:
		price.CacheWrite = new(factor * price.Input)
	}
	return price
}

// count takes a float because the decoder would round one down, and a
// concurrency of 0.5 would then mean no limit.
func (l *loader) count(field string, n *float64, least, otherwise int) int {
	const most = 100_000_000
	if n == nil || !l.Require(field, *n >= float64(least) && *n <= most && *n == math.Trunc(*n),
		"it must be a whole number from %d to %d", least, most) {
		return otherwise
	}
	return int(*n)
}

func (l *loader) dollars(field string, price *float64) float64 {
	const most = 1_000_000
	if !l.Require(field, price != nil && *price >= 0 && *price <= most, "give US dollars for a million tokens, from 0 to %d", most) {
		return 0
	}
	return *price
}
