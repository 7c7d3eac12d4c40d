/* Finds out about the default device and its tuning file. */
#include "subject.h"

#include "base/settings.h"

struct tuning_owner owner_of(const struct subject *subject)
{
    return (struct tuning_owner){subject->platform, subject->name, subject->driver, subject->gpu_schedule,
                                 subject->portable};
}

static void take_facts(struct subject *subject, const clt_device *device)
{
    snprintf(subject->platform, sizeof subject->platform, "%s", clt_device_text(device, CLT_DEVICE_PLATFORM));
    snprintf(subject->name, sizeof subject->name, "%s", clt_device_text(device, CLT_DEVICE_NAME));
    snprintf(subject->driver, sizeof subject->driver, "%s", clt_device_text(device, CLT_DEVICE_DRIVER));
    subject->device = (struct properties){
        .cpu = is_cpu(device),
        .fp64 = clt_device_supports(device, CLT_F64),
        .largest_group = (int)clt_device_number(device, CLT_DEVICE_LARGEST_GROUP),
        .local_memory = (int64_t)clt_device_number(device, CLT_DEVICE_LOCAL_MEMORY),
    };
}

static void inquire(void *data)
{
    struct subject *subject = data;
    begin_step("opening the device");
    clt_scope *s = clt_open(NULL);
    require_success(s);
    describe_device(clt_device_of(s));
    take_facts(subject, clt_device_of(s));
    clt_close(s);

    struct settings settings;
    struct error error = {0};
    if (!clt__settings_parse(&settings, NULL, &error))
        give_up(ENDING_ERROR, "%s", error.message);
    subject->gpu_schedule = takes_gpu_schedule(&settings, subject->device.cpu);
    subject->portable = settings.portable;
    if (settings.tuning_dir) {
        struct tuning_owner owner = owner_of(subject);
        subject->path = clt__tuning_path(settings.tuning_dir, &owner);
        subject->is_tuned =
            clt__read_tuning(subject->path.text, &owner, &subject->device, &subject->tuning, &subject->flaw);
    }
    clt__settings_free(&settings);
}

struct outcome find_subject(struct subject *subject, double limit)
{
    *subject = (struct subject){0};
    return isolate(inquire, subject, sizeof *subject, (struct limits){limit, limit});
}

void print_tuning(const struct tuning *tuning)
{
    int count = 0;
    for (enum tunable_id id = 0; id < TUNABLE_COUNT; id++)
        if (tuned(tuning, id) != clt__tunables[id].own)
            printf("%s%s = %s", count++ ? ", " : "", clt__tunables[id].name,
                   clt__choice_text(id, tuning->values[id]).text);
    puts(count ? "" : "the library's own values");
}
