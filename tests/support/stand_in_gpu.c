// A ggml back end with one "card" that computes on the processor. BACK_END and CARD name them.
// With CRASH_AT_START or CRASH_IN_KERNEL it fails as a bad driver does.
#include <stdlib.h>

#include "ggml-backend-impl.h"

static ggml_backend_dev_t cpu;
static struct ggml_backend_device card;
static struct ggml_backend_reg registry;

static const char *card_name(ggml_backend_dev_t device) { return BACK_END "0"; }
static const char *description(ggml_backend_dev_t device) { return CARD; }
static enum ggml_backend_dev_type type(ggml_backend_dev_t device) { return GGML_BACKEND_DEVICE_TYPE_GPU; }
static void memory(ggml_backend_dev_t device, size_t *free, size_t *total) {
    *free = 7000000000;
    *total = 8000000000;
}

static void properties(ggml_backend_dev_t device, struct ggml_backend_dev_props *out) {
    ggml_backend_dev_get_props(cpu, out);
    out->name = card_name(device);
    out->description = description(device);
    out->type = type(device);
    memory(device, &out->memory_free, &out->memory_total);
}

static enum ggml_status crash(ggml_backend_t backend, struct ggml_cgraph *graph) { abort(); }

static ggml_backend_t open_card(ggml_backend_dev_t device, const char *parameters) {
    ggml_backend_t backend = ggml_backend_dev_init(cpu, parameters);
#ifdef CRASH_IN_KERNEL
    backend->iface.graph_compute = crash;
#endif
    return backend;
}

static const char *registry_name(ggml_backend_reg_t self) { return BACK_END; }
static size_t device_count(ggml_backend_reg_t self) { return CARD[0] != 0; }
static ggml_backend_dev_t device_at(ggml_backend_reg_t self, size_t index) { return &card; }

ggml_backend_reg_t ggml_backend_init(void) {
#ifdef CRASH_AT_START
    abort();
#endif
    cpu = ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
    card = *cpu;
    card.reg = &registry;
    card.iface.get_name = card_name;
    card.iface.get_description = description;
    card.iface.get_type = type;
    card.iface.get_memory = memory;
    card.iface.get_props = properties;
    card.iface.init_backend = open_card;
    registry.api_version = GGML_BACKEND_API_VERSION;
    registry.iface = (struct ggml_backend_reg_i){registry_name, device_count, device_at, NULL};
    return &registry;
}
