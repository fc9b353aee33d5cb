from django.db import migrations, models
from django.utils.text import slugify


def fill_slugs(apps, _):
    for product in apps.get_model("store", "Product").objects.all():
        product.slug = slugify(product.title)
        product.save()


class Migration(migrations.Migration):
    dependencies = [("store", "0001_initial")]
    operations = [
        migrations.AddField("Product", "stock", models.IntegerField(default=5)),
        migrations.AddField("Product", "slug", models.CharField(max_length=30, null=True)),
        migrations.RunPython(fill_slugs, migrations.RunPython.noop),
        migrations.AlterField("Product", "slug", models.CharField(max_length=30, unique=True)),
    ]
